toolcell_layer(support SOURCES measure.cpp processes.cpp program.cpp scratch_folder.cpp USES toolcell_base util)
target_compile_definitions(toolcell_support PUBLIC
  "TOOLCELL_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"" "TOOLCELL_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
