toolcell_test(session SOURCES approvals_test.cpp catalog_test.cpp handlers_test.cpp pragma_test.cpp wait_input_test.cpp
              workspace_test.cpp USES toolcell::host)
add_dependencies(session_test toolcell-worker toolcell-spawn)
