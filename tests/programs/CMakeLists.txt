toolcell_test(machine SOURCES crash_test.cpp machine_test.cpp USES toolcell_programs)
