toolcell_layer(process
  SOURCES access.cpp backend.cpp bubblewrap.cpp container_sandbox.cpp launch.cpp own_programs.cpp plan.cpp process.cpp
          sandbox.cpp turns.cpp variables.cpp
  USES toolcell_async toolcell_files toolcell_host_headers)

find_program(TOOLCELL_BUBBLEWRAP bwrap DOC "The bubblewrap that is tried before those on PATH")
if(TOOLCELL_BUBBLEWRAP)
  file(MAKE_DIRECTORY "${TOOLCELL_HELPER_DIR}")
  file(CREATE_LINK "${TOOLCELL_BUBBLEWRAP}" "${TOOLCELL_HELPER_DIR}/bwrap" SYMBOLIC)
endif()

toolcell_program(toolcell-spawn
  SOURCES spawn/container_init.cpp spawn/descendants.cpp spawn/landlock.cpp spawn/main.cpp spawn/privileges.cpp
          spawn/start.cpp spawn/system_calls.cpp
  USES toolcell_process)
# It runs once per command, and loading libstdc++ would take longer than all the rest of its work.
target_link_options(toolcell-spawn PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
