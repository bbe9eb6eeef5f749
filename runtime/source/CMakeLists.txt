toolcell_layer(source SOURCES last_expression.cpp position.cpp tokens.cpp USES toolcell_base)
