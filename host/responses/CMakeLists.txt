toolcell_layer(responses
  SOURCES checkpoint.cpp desk.cpp exchange.cpp item_session.cpp model_calls.cpp program.cpp shapes.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog toolcell_schema)
target_compile_options(toolcell_responses PRIVATE -O1)
add_library(toolcell::items ALIAS toolcell_responses)
