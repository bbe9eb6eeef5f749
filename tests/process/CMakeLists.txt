toolcell_test(process SOURCES process_test.cpp turns_test.cpp USES toolcell_process)
add_dependencies(process_test toolcell-spawn)
