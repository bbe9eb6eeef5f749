toolcell_layer(mcp_wire SOURCES header_values.cpp messages.cpp USES toolcell_base)
