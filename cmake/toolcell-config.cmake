# What find_package(toolcell) reads, in lib/cmake/toolcell/ of an installation.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
if(TARGET toolcell::runtime)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/toolcell-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HelperDir.cmake")

function(toolcell_link_installed_files prefix)
  if(NOT TARGET toolcell_helper_dir)
    toolcell_add_helper_dir(toolcell_helper_dir STATIC "${prefix}/libexec/toolcell")
  endif()
  file(GLOB codecs "${prefix}/lib/toolcell/codecs/*")
  list(FILTER codecs INCLUDE REGEX "\\.so\\.[0-9]+$")

  target_link_libraries(toolcell::detail_base INTERFACE toolcell_helper_dir)
  target_link_libraries(toolcell::detail_schema INTERFACE "${prefix}/lib/toolcell/libpcre2-8.a")
  target_link_libraries(toolcell::containers INTERFACE "${prefix}/lib/toolcell/libyaml-cpp.a")
  target_link_libraries(toolcell::openapi INTERFACE "${prefix}/lib/toolcell/libyaml-cpp.a")
  target_link_libraries(toolcell::image INTERFACE ${codecs})
endfunction()

get_filename_component(toolcell_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
toolcell_link_installed_files("${toolcell_PREFIX}")
