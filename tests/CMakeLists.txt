find_package(GTest REQUIRED)
include(GoogleTest)

foreach(area IN ITEMS support base protocol engine worker cells conformance schema catalog policy patch image process
                      shell programs session http mcp mcp_server containers openapi items lines scripts cli codex bench
                      docs frozen fuzz install layers load sanitize soak)
  add_subdirectory(${area})
endforeach()
add_subdirectory("${PROJECT_SOURCE_DIR}/sdk/python/tests" python)
