toolcell_test(session SOURCES answer_test.cpp approvals_test.cpp catalog_test.cpp checks_test.cpp events_test.cpp
              handlers_test.cpp model_output_test.cpp names_test.cpp pragma_test.cpp tool_options_test.cpp wait_input_test.cpp
              workspace_test.cpp USES toolcell_session_internals)
add_dependencies(session_test toolcell-worker toolcell-spawn)
