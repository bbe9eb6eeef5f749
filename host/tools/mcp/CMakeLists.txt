add_subdirectory(wire)

toolcell_layer(mcp
  SOURCES audience.cpp client.cpp config.cpp connection.cpp event_stream.cpp failure.cpp handshake.cpp
          http.cpp libcurl.cpp requests.cpp roster.cpp secrets.cpp server.cpp stdio.cpp transfer.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_mcp_wire toolcell_process toolcell_shell ${CMAKE_DL_LIBS})
add_library(toolcell::mcp ALIAS toolcell_mcp)

# libcurl is loaded when it is first needed, so only its headers are used here.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
target_include_directories(toolcell_mcp SYSTEM PRIVATE "${CURL_INCLUDE_DIR}")
