toolcell_layer(catalog
  SOURCES entry.cpp read_tools.cpp spelling.cpp write_tools.cpp
  USES toolcell_host_headers)
