toolcell_layer(net SOURCES listener.cpp USES toolcell_base)
