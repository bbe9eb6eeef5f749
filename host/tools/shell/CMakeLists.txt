toolcell_layer(shell
  SOURCES command_tool.cpp environment.cpp launcher.cpp output.cpp outside_sandbox.cpp requests.cpp sessions.cpp
          shell.cpp shell_action.cpp specs.cpp
  USES toolcell_async toolcell_host_headers
  PRIVATELY_USES toolcell_process)
