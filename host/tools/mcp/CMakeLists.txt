add_subdirectory(wire)

toolcell_layer(mcp
  SOURCES client.cpp config.cpp connection.cpp failure.cpp handshake.cpp registered_tools.cpp requests.cpp server.cpp
          server_context.cpp stdio.cpp streamable_http.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_http_client toolcell_mcp_wire toolcell_process)
add_library(toolcell::mcp ALIAS toolcell_mcp)
