find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
toolcell_layer(flags SOURCES cell_flags.cpp cell_options.cpp cli11.cpp option.cpp USES toolcell_base)
target_include_directories(toolcell_flags SYSTEM PUBLIC "${CLI11_INCLUDE_DIR}")
# CLI11's functions are compiled once, in cli11.cpp, and not again in each program.
target_compile_definitions(toolcell_flags PUBLIC CLI11_COMPILE)
