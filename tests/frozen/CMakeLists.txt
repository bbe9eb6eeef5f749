toolcell_test(frozen SOURCES 0.1/structs_test.cpp 0.1/harness_test.cpp
              USES toolcell::runtime toolcell::host toolcell::items toolcell::containers toolcell::image toolcell::mcp)
target_compile_definitions(frozen_test PRIVATE FROZEN_0_1="${CMAKE_CURRENT_SOURCE_DIR}/0.1")
target_compile_options(frozen_test PRIVATE -Werror=switch -Werror=unused-result)

find_program(NODE_PROGRAM node REQUIRED)
foreach(topic IN ITEMS flags items)
  add_test(NAME frozen/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/0.1/${topic}_test.mjs")
  set_tests_properties(frozen/${topic} PROPERTIES TIMEOUT 300 ENVIRONMENT "TOOLCELL_BIN=${TOOLCELL_HELPER_DIR}")
endforeach()

add_test(NAME frozen/files_are_unchanged COMMAND sha256sum --check --strict --quiet SHA256SUMS
         WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
