toolcell_layer(cli
  SOURCES console.cpp doctor.cpp mcp.cpp progress.cpp prompts.cpp report.cpp run.cpp setup.cpp signals.cpp tools.cpp
  USES toolcell::host toolcell::mcp
  PRIVATELY_USES toolcell_catalog toolcell::image toolcell_mcp_server toolcell_schema toolcell_shell)

find_package(CLI11 REQUIRED)
toolcell_program(toolcell SOURCES main.cpp USES toolcell_cli toolcell_flags CLI11::CLI11)
add_dependencies(toolcell toolcell-worker toolcell-spawn)
