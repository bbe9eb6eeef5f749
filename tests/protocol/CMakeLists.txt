toolcell_test(protocol SOURCES frames_test.cpp USES toolcell_protocol)
