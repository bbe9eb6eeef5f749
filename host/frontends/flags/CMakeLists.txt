find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
toolcell_layer(flags SOURCES cell_flags.cpp cell_options.cpp option.cpp USES toolcell_base)
target_include_directories(toolcell_flags SYSTEM PUBLIC "${CLI11_INCLUDE_DIR}")
