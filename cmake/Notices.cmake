# Runs at the end of an installation. Writes share/toolcell/THIRD-PARTY-NOTICES, with the licence of each conda package
# in `packages_prefix` that has been compiled in or has a shared library in the tree.

set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(compiled_in bubblewrap cli11 libboost-headers libnghttp2-static nlohmann_json pcre2-static utfcpp yaml-cpp-static)

file(GLOB records "${packages_prefix}/conda-meta/*.json")
if(NOT records)
  message(WARNING "The dependencies are not from conda-forge, so their licences are for you to add")
  return()
endif()

function(is_installed record result)
  file(GLOB libraries "${prefix}/lib/toolcell/codecs/*" "${prefix}/lib/toolcell/private/lib/*")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    string(FIND "${record}" "\"lib/${name}\"" position)
    if(position GREATER -1)
      set(${result} TRUE PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} FALSE PARENT_SCOPE)
endfunction()

function(licence_files name licence unpacked result)
  file(GLOB_RECURSE files "${unpacked}/info/licenses/*")
  # These packages come without a text of their own.
  if(licence MATCHES "GCC-exception")
    file(GLOB files "${unpacked}/../binutils_impl_*/info/licenses/COPYING3")
    list(APPEND files "${packages_prefix}/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION")
  elseif(name STREQUAL "utfcpp")
    set(files "${packages_prefix}/include/utf8.h")
  endif()
  if(NOT IS_DIRECTORY "${unpacked}" OR (NOT files AND NOT licence STREQUAL "blessing"))
    message(FATAL_ERROR "The licence of ${name} is not in ${unpacked}. If the package cache has been cleaned, "
                        "delete ${packages_prefix} and install again.")
  endif()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

set(notices [[
toolcell contains the following software, as built by conda-forge. V8 and amaro, the TypeScript stripper,
are part of nodejs.

The recipe of each build, with the address of its source and any patches, is in the package of that name, version and
build on conda-forge, under info/recipe. The shared libraries and bwrap are files of their own, which you may replace.
]])
string(REPEAT "=" 100 rule)
foreach(path IN LISTS records)
  file(READ "${path}" record)
  cmake_path(GET path STEM LAST_ONLY package)
  string(REGEX REPLACE "-[^-]+-[^-]+$" "" name "${package}")
  is_installed("${record}" installed)
  list(FIND compiled_in "${name}" position)
  if(NOT installed AND position EQUAL -1)
    continue()
  endif()

  string(JSON licence GET "${record}" license)
  string(JSON unpacked GET "${record}" extracted_package_dir)
  string(APPEND notices "\n${rule}\n${package}: ${licence}\n${rule}\n")
  licence_files("${name}" "${licence}" "${unpacked}" files)
  foreach(file IN LISTS files)
    file(READ "${file}" text)
    string(APPEND notices "\n${text}")
  endforeach()
endforeach()
file(WRITE "${prefix}/share/toolcell/THIRD-PARTY-NOTICES" "${notices}")
