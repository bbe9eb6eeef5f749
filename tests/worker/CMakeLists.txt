toolcell_test(worker SOURCES confinement_test.cpp death_test.cpp USES toolcell_worker)
