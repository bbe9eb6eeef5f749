toolcell_test(base SOURCES json_test.cpp text_test.cpp USES toolcell_base)
