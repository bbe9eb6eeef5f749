toolcell_test(patch
  SOURCES conformance_test.cpp plan_test.cpp property_test.cpp protection_test.cpp tool_test.cpp workspace_test.cpp
  USES toolcell_patch)
# workspace_test.cpp steps in before each of these calls, to fail it or to change the disk behind its back.
foreach(call IN ITEMS fchmod linkat mkdirat openat renameat write)
  target_link_options(patch_test PRIVATE "LINKER:--wrap=${call}")
endforeach()

toolcell_benchmark(patch SOURCES patch_bench.cpp USES toolcell_patch)
