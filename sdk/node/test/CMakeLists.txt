find_program(NODE_PROGRAM node REQUIRED)
cmake_path(GET NODE_PROGRAM PARENT_PATH node_dir)

add_test(NAME node/build COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/../build")
set_tests_properties(node/build PROPERTIES FIXTURES_SETUP node_package TIMEOUT 600
                                           ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${node_dir}")

foreach(topic IN ITEMS session approvals process programs telemetry ai-sdk openai-agents temporal guide)
  add_test(NAME node/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}.test.mjs")
  set_tests_properties(node/${topic} PROPERTIES FIXTURES_REQUIRED node_package TIMEOUT 300
                                                ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>")
endforeach()
