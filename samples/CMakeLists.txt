foreach(harness IN ITEMS function_tools own_calls)
  add_executable(sample_${harness} harness/${harness}.cpp)
  target_link_libraries(sample_${harness} PRIVATE toolcell::host toolcell_warnings)
  target_compile_options(sample_${harness} PRIVATE -O0)
  set_target_properties(sample_${harness} PROPERTIES OUTPUT_NAME ${harness}
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples")
endforeach()

add_subdirectory(agent)
