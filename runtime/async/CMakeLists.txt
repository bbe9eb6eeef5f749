toolcell_layer(async HOT SOURCES condition.cpp diagnostics.cpp event_thread.cpp tasks.cpp USES toolcell_base)
