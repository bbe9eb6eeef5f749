toolcell_test(engine SOURCES rig.cpp globals_test.cpp mends_test.cpp USES toolcell_engine)
