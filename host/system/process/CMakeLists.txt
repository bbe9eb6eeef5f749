toolcell_layer(process
  SOURCES backend.cpp enclosure.cpp launch.cpp plan.cpp process.cpp sandbox.cpp variables.cpp
  USES toolcell_async toolcell_host_headers)

find_program(TOOLCELL_BUBBLEWRAP bwrap DOC "The bubblewrap that is tried before those on PATH")
if(TOOLCELL_BUBBLEWRAP)
  file(MAKE_DIRECTORY "${TOOLCELL_HELPER_DIR}")
  file(CREATE_LINK "${TOOLCELL_BUBBLEWRAP}" "${TOOLCELL_HELPER_DIR}/bwrap" SYMBOLIC)
endif()

toolcell_program(toolcell-spawn
  SOURCES spawn/descendants.cpp spawn/main.cpp spawn/resident.cpp spawn/restrict.cpp spawn/start.cpp
  USES toolcell_process)
# It runs once per command, and loading libstdc++ would take longer than all the rest of its work.
target_link_options(toolcell-spawn PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
