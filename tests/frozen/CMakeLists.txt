toolcell_test(frozen SOURCES 0.1/structs_test.cpp 0.1/harness_test.cpp 0.2/structs_test.cpp 0.2/harness_test.cpp
              USES toolcell::runtime toolcell::host toolcell::items toolcell::containers toolcell::image toolcell::mcp
                   toolcell::openapi)
target_compile_definitions(frozen_test PRIVATE FROZEN_0_1="${CMAKE_CURRENT_SOURCE_DIR}/0.1"
                                               FROZEN_0_2="${CMAKE_CURRENT_SOURCE_DIR}/0.2")
target_compile_options(frozen_test PRIVATE -Werror=switch -Werror=unused-result)

find_program(NODE_PROGRAM node REQUIRED)
foreach(topic IN ITEMS 0.1/flags 0.1/items 0.2/flags 0.2/lines 0.2/stored)
  add_test(NAME frozen/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.mjs")
  set_tests_properties(frozen/${topic} PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_BIN=${TOOLCELL_HELPER_DIR}")
endforeach()

add_test(NAME frozen/0.2/temporal COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/0.2/temporal_test.mjs")
set_tests_properties(frozen/0.2/temporal PROPERTIES
  TIMEOUT 300 FIXTURES_REQUIRED node_package ENVIRONMENT "TOOLCELL_BIN=${TOOLCELL_HELPER_DIR}")

cmake_path(GET NODE_PROGRAM PARENT_PATH node_dir)
add_test(NAME frozen/0.2/node COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run-typescript"
                                      "${CMAKE_CURRENT_SOURCE_DIR}/0.2/node_test.ts")
set_tests_properties(frozen/0.2/node PROPERTIES
  TIMEOUT 300 FIXTURES_REQUIRED node_package ENVIRONMENT "TOOLCELL_PROGRAM=${TOOLCELL_HELPER_DIR}/toolcell"
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${node_dir}")

# Each environment has one framework.
set(run "${PROJECT_SOURCE_DIR}/sdk/python/run")
add_test(NAME frozen/0.2/python COMMAND "${run}" pytest --quiet 0.2/python_test.py -k "not langchain")
add_test(NAME frozen/0.2/langchain COMMAND "${run}" --langchain pytest --quiet 0.2/python_test.py -k langchain)
set_tests_properties(frozen/0.2/python frozen/0.2/langchain PROPERTIES
  TIMEOUT 1200 RESOURCE_LOCK conda WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  ENVIRONMENT "TOOLCELL_PROGRAM=${TOOLCELL_HELPER_DIR}/toolcell;PYTHONDONTWRITEBYTECODE=1")

add_test(NAME frozen/files_are_unchanged COMMAND sha256sum --check --strict --quiet SHA256SUMS
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
