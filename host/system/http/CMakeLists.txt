toolcell_layer(http SOURCES headers.cpp USES toolcell_base)
