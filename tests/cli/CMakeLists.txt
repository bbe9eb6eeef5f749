toolcell_test(cli SOURCES program.cpp run_test.cpp samples_test.cpp tools_test.cpp USES toolcell_base util)
add_dependencies(cli_test toolcell sample_function_tools sample_own_calls)
