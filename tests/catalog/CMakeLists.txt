toolcell_test(catalog SOURCES tool_list_test.cpp USES toolcell_catalog)
