toolcell_layer(cli
  SOURCES command_host.cpp console.cpp doctor.cpp form.cpp input_reader.cpp items.cpp login.cpp mcp.cpp output_queue.cpp
          progress.cpp prompts.cpp report.cpp run.cpp setup.cpp signals.cpp tool_cost.cpp tools.cpp trace.cpp
  USES toolcell_lines toolcell_settings
  PRIVATELY_USES toolcell_catalog toolcell_http_client toolcell_http_server toolcell_mcp_server toolcell_net
                 toolcell::openapi toolcell_schema toolcell_shell)

toolcell_program(toolcell SOURCES main.cpp USES toolcell_cli toolcell_flags)
add_dependencies(toolcell toolcell-worker toolcell-spawn)
