toolcell_test(cells
  SOURCES faults_test.cpp lifecycle_test.cpp limits_test.cpp memory_budget_test.cpp output_test.cpp runtime_test.cpp
  USES toolcell_cells_internals)

# Stands in for toolcell-worker, and sends what no honest cell would.
add_executable(rogue_worker rogue_worker.cpp)
target_link_libraries(rogue_worker PRIVATE toolcell_protocol toolcell_warnings)
set_target_properties(rogue_worker PROPERTIES OUTPUT_NAME toolcell-worker
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/rogue")
add_dependencies(cells_test toolcell-worker rogue_worker)
