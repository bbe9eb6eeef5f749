toolcell_layer(items
  SOURCES item_router.cpp item_session.cpp model_calls.cpp outbox.cpp pending_checkpoints.cpp program_items.cpp
          replies.cpp script_requests.cpp shapes.cpp
  USES toolcell::host
  PRIVATELY_USES toolcell_catalog)
add_library(toolcell::items ALIAS toolcell_items)
