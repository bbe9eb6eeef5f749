toolcell_layer(protocol HOT SOURCES frames.cpp limit_text.cpp long_integers.cpp packet.cpp wav.cpp USES toolcell_base)
