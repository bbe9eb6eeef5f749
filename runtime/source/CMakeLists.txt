toolcell_layer(source HOT SOURCES last_expression.cpp position.cpp tokens.cpp USES toolcell_base)
