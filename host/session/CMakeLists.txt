toolcell_layer(session INTERNAL HOT
  SOURCES answer.cpp call_results.cpp check_runner.cpp contract.cpp discovery.cpp dispatcher.cpp event_publisher.cpp
          events.cpp handler_runner.cpp host.cpp large_images.cpp model_call.cpp model_output.cpp model_request.cpp
          permissions.cpp person_tools.cpp pool_work.cpp pragma.cpp program.cpp program_driver.cpp provider_items.cpp
          session.cpp session_core.cpp shared_tools.cpp thread_pool.cpp tool_set.cpp wait_input.cpp workspace_tools.cpp
  USES toolcell_host_headers toolcell_cells
  PRIVATELY_USES toolcell_catalog toolcell_patch toolcell_policy toolcell_programs toolcell_schema toolcell_shell
                 $<BUILD_INTERFACE:toolcell_cells_internals>)
add_library(toolcell::host ALIAS toolcell_session)
