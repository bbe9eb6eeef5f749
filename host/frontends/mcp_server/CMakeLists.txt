toolcell_layer(mcp_server
  SOURCES call.cpp client.cpp drain.cpp http_endpoint.cpp http_listener.cpp instance.cpp results.cpp
          script_session.cpp script_tools.cpp stdio.cpp
  USES toolcell::host toolcell_http_server toolcell_schema
  PRIVATELY_USES toolcell_catalog toolcell_mcp_wire)
