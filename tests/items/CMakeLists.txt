toolcell_test(items SOURCES harness.cpp items_test.cpp kill_test.cpp program_modes_test.cpp programs_test.cpp
              USES toolcell::items toolcell_programs)
toolcell_benchmark(replay SOURCES replay_bench.cpp USES toolcell::items)

find_program(NODE_PROGRAM node REQUIRED)
foreach(topic IN ITEMS lines containers mcp)
  add_test(NAME items/${topic} COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/${topic}_test.mjs")
endforeach()
add_test(NAME items/agent_sample
         COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/mock_model.mjs" "$<TARGET_FILE:agent_sample>")
set_tests_properties(items/lines items/containers items/mcp items/agent_sample PROPERTIES
  TIMEOUT 300 ENVIRONMENT "TOOLCELL_BIN=${TOOLCELL_HELPER_DIR}")
