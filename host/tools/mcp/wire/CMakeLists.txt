toolcell_layer(mcp_wire SOURCES headers.cpp messages.cpp mirroring.cpp USES toolcell_http)
