find_program(NODE_PROGRAM node REQUIRED)
find_program(OPENSSL_PROGRAM openssl REQUIRED)

toolcell_test(mcp
  SOURCES client_test.cpp config_test.cpp fixture.cpp oauth_test.cpp terminal_test.cpp tolerance_test.cpp wire_test.cpp
  USES toolcell::mcp toolcell_cli toolcell_http_client toolcell_mcp_wire toolcell_process)
set_property(SOURCE fixture.cpp PROPERTY COMPILE_DEFINITIONS
  "TOOLCELL_NODE=\"${NODE_PROGRAM}\"" "TOOLCELL_OPENSSL=\"${OPENSSL_PROGRAM}\""
  "TOOLCELL_FAKE_SERVER=\"${CMAKE_CURRENT_SOURCE_DIR}/fake_server.mjs\"")
add_dependencies(mcp_test toolcell)

foreach(topic IN ITEMS command_line login)
  add_test(NAME mcp/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.mjs")
  set_tests_properties(mcp/${topic} PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>")
endforeach()

# For ./dev interop.
add_executable(mcp_conformance_client conformance_client.cpp)
target_link_libraries(mcp_conformance_client PRIVATE toolcell::mcp toolcell_http_client toolcell_warnings)
target_compile_options(mcp_conformance_client PRIVATE -O0)
