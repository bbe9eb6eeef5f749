find_program(NODE_PROGRAM node REQUIRED)
find_program(OPENSSL_PROGRAM openssl REQUIRED)

toolcell_test(mcp
  SOURCES client_test.cpp config_test.cpp fixture.cpp terminal_test.cpp wire_test.cpp
  USES toolcell::mcp toolcell_cli toolcell_http_client toolcell_mcp_wire toolcell_process)
set_property(SOURCE fixture.cpp PROPERTY COMPILE_DEFINITIONS
  "TOOLCELL_NODE=\"${NODE_PROGRAM}\"" "TOOLCELL_OPENSSL=\"${OPENSSL_PROGRAM}\""
  "TOOLCELL_FAKE_SERVER=\"${CMAKE_CURRENT_SOURCE_DIR}/fake_server.mjs\"")
add_dependencies(mcp_test toolcell)

add_test(NAME mcp/command_line COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/command_line_test.mjs")
set_tests_properties(mcp/command_line PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>")

# For ./dev interop.
add_executable(mcp_conformance_client conformance_client.cpp)
target_link_libraries(mcp_conformance_client PRIVATE toolcell::mcp toolcell_warnings)
target_compile_options(mcp_conformance_client PRIVATE -O0)
