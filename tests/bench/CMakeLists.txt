toolcell_benchmark(cells SOURCES cells_bench.cpp USES toolcell::host)
toolcell_benchmark(typescript SOURCES typescript_bench.cpp USES toolcell::runtime)
toolcell_benchmark(join SOURCES join_bench.cpp USES toolcell::host toolcell_catalog toolcell_shell)
