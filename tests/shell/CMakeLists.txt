toolcell_test(shell
  SOURCES command_tool_test.cpp environment_test.cpp exec_command_test.cpp fixture.cpp lifetime_test.cpp
          output_test.cpp sandbox_test.cpp shell_action_test.cpp
  USES toolcell_shell toolcell_process)

add_executable(shell_test_client client.cpp)
target_link_libraries(shell_test_client PRIVATE toolcell_warnings)
target_compile_definitions(shell_test PRIVATE "TOOLCELL_TEST_CLIENT=\"$<TARGET_FILE:shell_test_client>\"")
add_dependencies(shell_test shell_test_client toolcell-spawn)

toolcell_benchmark(commands SOURCES commands_bench.cpp USES toolcell_shell)
add_dependencies(commands_bench toolcell-spawn)
