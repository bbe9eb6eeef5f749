find_program(NODE_PROGRAM node REQUIRED)
add_test(NAME load/limits COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/limits_test.mjs")
add_test(NAME load/short_soak COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/soak.mjs" 20)
set_tests_properties(load/limits load/short_soak PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_BIN=${TOOLCELL_HELPER_DIR}")
