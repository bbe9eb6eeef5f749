toolcell_test(base SOURCES file_test.cpp json_test.cpp text_test.cpp USES toolcell_base)
