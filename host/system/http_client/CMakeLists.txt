toolcell_layer(http_client
  SOURCES client.cpp event_stream.cpp libcurl.cpp secrets.cpp transfer.cpp url.cpp
  USES toolcell_async toolcell_http ${CMAKE_DL_LIBS})

# libcurl is loaded when it is first needed, so only its headers are used here.
find_path(CURL_INCLUDE_DIR curl/curl.h REQUIRED)
target_include_directories(toolcell_http_client SYSTEM PUBLIC "$<BUILD_INTERFACE:${CURL_INCLUDE_DIR}>")
