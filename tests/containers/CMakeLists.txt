toolcell_test(containers
  SOURCES containers_test.cpp files_test.cpp fixture.cpp skills_test.cpp
  USES toolcell::containers toolcell::host)

# It runs inside containers, where the toolchain's libraries are not.
add_executable(containers_test_service service.cpp)
target_link_libraries(containers_test_service PRIVATE toolcell_warnings)
target_link_options(containers_test_service PRIVATE -static-libstdc++ -static-libgcc)
target_compile_definitions(containers_test PRIVATE "TOOLCELL_TEST_SERVICE=\"$<TARGET_FILE:containers_test_service>\"")
add_dependencies(containers_test containers_test_service toolcell-spawn toolcell-worker)
