toolcell_test(scripts SOURCES fake_harness.cpp lenient_test.cpp notes_test.cpp workloads_test.cpp USES toolcell::runtime)
add_dependencies(scripts_test toolcell-worker)
