toolcell_test(catalog
  SOURCES declarations_test.cpp prompt_test.cpp providers_test.cpp search_test.cpp tool_list_test.cpp
  USES toolcell_catalog)
toolcell_benchmark(catalog SOURCES catalog_bench.cpp USES toolcell_catalog)
