toolcell_test(shell
  SOURCES command_tool_test.cpp environment_test.cpp exec_command_test.cpp fixture.cpp isolation_test.cpp
          lifetime_test.cpp output_test.cpp sandbox_test.cpp sandboxed.cpp shell_action_test.cpp trusted_files_test.cpp
  USES toolcell_shell toolcell_process)
add_dependencies(shell_test toolcell-spawn)

toolcell_test(platforms SOURCES platforms_test.cpp USES toolcell_cells_internals)
add_dependencies(platforms_test toolcell)

add_executable(shell_test_probe probe.cpp)
target_link_libraries(shell_test_probe PRIVATE toolcell_warnings)
foreach(test IN ITEMS shell_test platforms_test)
  target_compile_definitions(${test} PRIVATE "TOOLCELL_TEST_PROBE=\"$<TARGET_FILE:shell_test_probe>\"")
  add_dependencies(${test} shell_test_probe)
endforeach()

toolcell_benchmark(commands SOURCES commands_bench.cpp USES toolcell_shell)
add_dependencies(commands_bench toolcell-spawn)
