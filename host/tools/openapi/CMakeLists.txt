# Static, so that users need no further shared library.
find_library(YAML_CPP_STATIC_LIBRARY libyaml-cpp.a REQUIRED)
find_path(YAML_CPP_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)

toolcell_layer(openapi
  SOURCES document.cpp entry.cpp operation_reader.cpp operations.cpp request.cpp response.cpp schemas.cpp tools.cpp yaml.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_files toolcell_http_client toolcell_mcp toolcell_schema
                 "$<BUILD_INTERFACE:${YAML_CPP_STATIC_LIBRARY}>")
target_include_directories(toolcell_openapi SYSTEM PRIVATE "${YAML_CPP_INCLUDE_DIR}")
add_library(toolcell::openapi ALIAS toolcell_openapi)
