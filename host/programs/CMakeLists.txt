toolcell_layer(programs SOURCES checkpoint.cpp machine.cpp replay.cpp USES toolcell_host_headers)
