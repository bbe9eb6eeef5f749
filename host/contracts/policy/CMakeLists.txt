toolcell_layer(policy
  SOURCES command_match.cpp glob.cpp judge.cpp policy_file.cpp shell_script.cpp
  USES toolcell_host_headers
  PRIVATELY_USES toolcell_files)
