toolcell_layer(items
  SOURCES checkpoint.cpp desk.cpp exchange.cpp item_session.cpp model_calls.cpp program.cpp shapes.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_schema)
target_compile_options(toolcell_items PRIVATE -O1)
add_library(toolcell::items ALIAS toolcell_items)
