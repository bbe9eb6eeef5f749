toolcell_layer(async SOURCES condition.cpp tasks.cpp USES toolcell_base)
