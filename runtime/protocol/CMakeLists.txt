toolcell_layer(protocol SOURCES frames.cpp limit_text.cpp packet.cpp wav.cpp USES toolcell_base)
