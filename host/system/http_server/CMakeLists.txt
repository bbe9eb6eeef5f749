toolcell_layer(http_server
  SOURCES connection.cpp server.cpp
  USES toolcell_http toolcell_net
  PRIVATELY_USES toolcell_async)
# The time goes to the handler and the kernel, so more would only lengthen the build.
target_compile_options(toolcell_http_server PRIVATE -O1)
