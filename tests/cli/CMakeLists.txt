toolcell_test(cli SOURCES run_test.cpp samples_test.cpp tools_test.cpp)
add_dependencies(cli_test toolcell sample_function_tools sample_own_calls)
