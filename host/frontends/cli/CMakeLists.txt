toolcell_layer(cli
  SOURCES console.cpp doctor.cpp form.cpp mcp.cpp progress.cpp prompts.cpp report.cpp run.cpp setup.cpp
          signals.cpp tools.cpp container_lines.cpp elicitations.cpp items.cpp line_reader.cpp
  USES toolcell::host toolcell::mcp
  PRIVATELY_USES toolcell_catalog toolcell::containers toolcell::image toolcell::items toolcell_mcp_server
                 toolcell_policy toolcell_schema toolcell_shell)
# The time goes to the layers below, so more would only lengthen the build.
target_compile_options(toolcell_cli PRIVATE -O1)

find_package(CLI11 REQUIRED)
toolcell_program(toolcell SOURCES main.cpp USES toolcell_cli toolcell_flags CLI11::CLI11)
add_dependencies(toolcell toolcell-worker toolcell-spawn)
