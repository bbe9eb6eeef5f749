# Static, so that users need no further shared library.
find_library(YAML_CPP_STATIC_LIBRARY libyaml-cpp.a REQUIRED)
find_path(YAML_CPP_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)

toolcell_layer(containers
  SOURCES container.cpp containers.cpp declarations.cpp files.cpp skill_file.cpp skills.cpp
  USES toolcell_host_headers
  PRIVATELY_USES toolcell_catalog toolcell_process toolcell_shell Threads::Threads
                 "$<BUILD_INTERFACE:${YAML_CPP_STATIC_LIBRARY}>")
target_include_directories(toolcell_containers SYSTEM PRIVATE "${YAML_CPP_INCLUDE_DIR}")
add_library(toolcell::containers ALIAS toolcell_containers)
