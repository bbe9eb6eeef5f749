toolcell_layer(net SOURCES listener.cpp USES toolcell_base)
target_compile_options(toolcell_net PRIVATE -O1)
