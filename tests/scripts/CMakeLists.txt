toolcell_test(scripts
  SOURCES fake_harness.cpp kept_results_test.cpp last_expression_test.cpp lenient_test.cpp long_integers_test.cpp
          notes_test.cpp shapes_test.cpp typescript_test.cpp workloads_test.cpp
  USES toolcell_cells_internals)
add_dependencies(scripts_test toolcell-worker)
