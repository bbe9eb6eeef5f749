# So that the linter can read them. ./dev test-install builds them as a project of their own.
foreach(program IN ITEMS own_function every_target)
  add_library(consumer_${program} OBJECT EXCLUDE_FROM_ALL consumer/${program}.cpp)
  target_link_libraries(consumer_${program} PRIVATE toolcell::host)
endforeach()

find_program(NODE_PROGRAM node REQUIRED)
add_test(NAME install/versions_agree
         COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/version_test.mjs" "${PROJECT_VERSION}")
