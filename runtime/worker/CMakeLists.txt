find_library(SECCOMP_LIBRARY seccomp REQUIRED)
find_path(SECCOMP_INCLUDE_DIR seccomp.h REQUIRED)

toolcell_layer(worker HOT
  SOURCES cell.cpp confinement.cpp fatal_errors.cpp memory_map.cpp memory_watch.cpp template.cpp
  USES toolcell_engine
  PRIVATELY_USES "${SECCOMP_LIBRARY}" rt)
target_include_directories(toolcell_worker SYSTEM PRIVATE "${SECCOMP_INCLUDE_DIR}")

toolcell_program(toolcell-worker SOURCES main.cpp USES toolcell_worker)
# Symbols are bound once in the template, not again in every cell.
target_link_options(toolcell-worker PRIVATE -Wl,-z,now)
