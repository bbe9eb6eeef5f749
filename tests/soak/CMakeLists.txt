find_package(CLI11 REQUIRED)
add_executable(soak driver.cpp footprint.cpp killer.cpp ledger.cpp main.cpp workload.cpp)
target_link_libraries(soak PRIVATE toolcell::host toolcell_support CLI11::CLI11 toolcell_warnings)
target_compile_options(soak PRIVATE -O0)
set_target_properties(soak PROPERTIES OUTPUT_NAME run_soak RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
add_dependencies(soak toolcell-worker toolcell-spawn)

add_test(NAME soak/short COMMAND soak --cells 1000)
set_tests_properties(soak/short PROPERTIES TIMEOUT 300)
