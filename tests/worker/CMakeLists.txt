toolcell_test(worker SOURCES confinement_test.cpp USES toolcell_worker)
