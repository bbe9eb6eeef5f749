toolcell_layer(fuzz
  SOURCES checkpoints.cpp commands.cpp files.cpp frames.cpp items.cpp json.cpp lines.cpp mcp_client.cpp mcp_config.cpp
          mcp_server.cpp oauth.cpp openapi.cpp patches.cpp schemas.cpp scripts.cpp
  USES toolcell_base
  PRIVATELY_USES toolcell::containers toolcell::items toolcell::mcp toolcell_catalog toolcell_cells_internals
                 toolcell_files toolcell_http_client toolcell_lines toolcell_mcp_server toolcell_mcp_wire
                 toolcell::openapi toolcell_patch toolcell_policy toolcell_process toolcell_programs
                 toolcell_session_internals toolcell_support)

if(TOOLCELL_FUZZING)
  add_executable(fuzzer fuzzer.cpp mutate_json.cpp)
  target_link_libraries(fuzzer PRIVATE toolcell_fuzz)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(toolcell_fuzz PRIVATE -O0)
  # Only Clang can link the fuzzer. This is how the linter finds its sources.
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.cpp mutate_json.cpp)
  target_link_libraries(fuzzer PRIVATE toolcell_fuzz)
  toolcell_test(fuzz SOURCES seeds_test.cpp USES toolcell_fuzz)
  add_dependencies(fuzz_test toolcell-worker)
endif()
