find_program(NODE_PROGRAM node REQUIRED)

foreach(topic IN ITEMS program transport sessions cells tool_calls catalog)
  add_test(NAME codex/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.mjs")
  set_tests_properties(codex/${topic} PROPERTIES
    TIMEOUT 300 ENVIRONMENT "CODEX_HOST_PROGRAM=$<TARGET_FILE:toolcell-codex-host>")
endforeach()
