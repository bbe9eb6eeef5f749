toolcell_layer(protocol SOURCES frames.cpp limit_text.cpp long_integers.cpp packet.cpp wav.cpp USES toolcell_base)
