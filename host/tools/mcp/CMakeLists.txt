add_subdirectory(wire)

toolcell_layer(mcp
  SOURCES client.cpp connection.cpp connector.cpp failure.cpp handshake.cpp harness_tokens.cpp http_channel.cpp
          http_transport.cpp registered_tools.cpp requests.cpp server.cpp server_context.cpp sse.cpp stdio.cpp
          streamable_http.cpp
          config/config.cpp config/fields.cpp config/server_entry.cpp config/tool_rules.cpp config/variables.cpp
          oauth/challenge.cpp oauth/crypto.cpp oauth/login_file.cpp oauth/oauth_tokens.cpp oauth/protocol.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_files toolcell_http_client toolcell_mcp_wire toolcell_process)
add_library(toolcell::mcp ALIAS toolcell_mcp)

# libcrypto is loaded when a private key first needs it, so only its headers are used here.
find_path(OPENSSL_INCLUDE_DIR openssl/pem.h REQUIRED)
target_include_directories(toolcell_mcp SYSTEM PRIVATE "${OPENSSL_INCLUDE_DIR}")
