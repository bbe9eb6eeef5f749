toolcell_test(dispatch SOURCES approvals_test.cpp catalog_test.cpp handlers_test.cpp pragma_test.cpp wait_input_test.cpp
              workspace_test.cpp USES toolcell::host)
add_dependencies(dispatch_test toolcell-worker toolcell-spawn)
