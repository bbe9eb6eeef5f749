toolcell_benchmark(cells SOURCES cells_bench.cpp USES toolcell::host)
