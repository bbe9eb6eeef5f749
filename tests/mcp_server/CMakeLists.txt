find_program(NODE_PROGRAM node REQUIRED)

foreach(topic IN ITEMS protocol scripts sessions approvals other_servers stdio http instances)
  add_test(NAME mcp_server/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.mjs")
  set_tests_properties(mcp_server/${topic} PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>")
endforeach()

# For tests/interop/checks/mcp-server-conformance.
add_executable(mcp_fixture_server fixture_server.cpp)
target_link_libraries(mcp_fixture_server PRIVATE toolcell_mcp_server toolcell_warnings)
target_compile_options(mcp_fixture_server PRIVATE -O0)
set_target_properties(mcp_fixture_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
