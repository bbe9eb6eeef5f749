find_package(PkgConfig REQUIRED)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)

toolcell_layer(worker
  SOURCES cell.cpp confinement.cpp death.cpp memory_map.cpp template.cpp
  USES toolcell_engine
  PRIVATELY_USES PkgConfig::seccomp rt)

toolcell_program(toolcell-worker SOURCES main.cpp USES toolcell_worker)
# Symbols are bound once in the template, not again in every cell.
target_link_options(toolcell-worker PRIVATE -Wl,-z,now)
