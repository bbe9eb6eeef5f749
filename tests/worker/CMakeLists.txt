toolcell_test(worker SOURCES confinement_test.cpp fatal_errors_test.cpp USES toolcell_worker)
