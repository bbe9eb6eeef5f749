toolcell_layer(patch HOT
  SOURCES block_search.cpp disk.cpp folder_locks.cpp hunks.cpp lines.cpp locator.cpp metadata.cpp nearest_lines.cpp
          parse.cpp plan.cpp shell_patch.cpp tool.cpp transaction.cpp unified_diff.cpp workspace.cpp
  USES toolcell_files toolcell_host_headers)
