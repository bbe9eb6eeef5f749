toolcell_layer(cells INTERNAL HOT
  SOURCES call_ids.cpp call_ledger.cpp call_notes.cpp cell.cpp cell_process.cpp channel.cpp death_report.cpp hints.cpp
          json_shape.cpp kept_results.cpp lifecycle.cpp machine_memory.cpp memory_budget.cpp name_hints.cpp notes.cpp
          observation.cpp output_budget.cpp output_buffer.cpp running_commands.cpp runtime.cpp script_host.cpp
          service.cpp session_state.cpp store.cpp template_process.cpp tool_directory.cpp worker_pool.cpp
  USES toolcell_async toolcell_protocol toolcell_source)
add_library(toolcell::runtime ALIAS toolcell_cells)
