toolcell_layer(files
  SOURCES git_layout.cpp letter_case.cpp paths.cpp program_files.cpp protection.cpp state_folder.cpp trusted.cpp
  USES toolcell_host_headers)
