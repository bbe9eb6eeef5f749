toolcell_layer(http_server
  SOURCES connection.cpp server.cpp
  USES toolcell_http toolcell_net
  PRIVATELY_USES toolcell_async)
