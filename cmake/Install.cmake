# A tree that can be moved. docs/install.md shows its layout.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_MESSAGE NEVER)
set(package_dir lib/cmake/toolcell)
set(third_party_headers include/toolcell/third_party)
# Laid out as a prefix, since what is in it finds its libraries in its own folder or in ../lib.
set(private_dir lib/toolcell/private)
# Apart, because a harness that links toolcell::image searches this folder, and must find nothing else in it.
set(codecs_dir lib/toolcell/codecs)

# The programs, and the shared libraries behind them.

function(install_program program destination to_prefix dependency_set)
  set(search_path "$ORIGIN/${to_prefix}/${codecs_dir}:$ORIGIN/${to_prefix}/${private_dir}/lib")
  # Left to itself, CMake makes room for this path with empty entries, which the loader takes for the current folder.
  set_target_properties(${program} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
                                              INSTALL_RPATH "${search_path}")
  # Unlike an RPATH, a RUNPATH does not pass our OpenSSL on to the system's libcurl.
  target_link_options(${program} PRIVATE LINKER:--enable-new-dtags)
  install(TARGETS ${program} RUNTIME_DEPENDENCY_SET ${dependency_set} DESTINATION ${destination})
  # This drops the folders of the build, one of which the compiler adds by itself.
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${destination}/${program}\"
                     NEW_RPATH [[${search_path}]])")
endfunction()

install_program(toolcell bin .. codecs)
install_program(toolcell-codex-host bin .. private)
install_program(toolcell-worker libexec/toolcell ../.. private)
install_program(toolcell-spawn libexec/toolcell ../.. private)

if(TOOLCELL_BUBBLEWRAP)
  add_executable(bubblewrap IMPORTED)
  set_target_properties(bubblewrap PROPERTIES IMPORTED_LOCATION "${TOOLCELL_BUBBLEWRAP}")
  install(IMPORTED_RUNTIME_ARTIFACTS bubblewrap RUNTIME_DEPENDENCY_SET private DESTINATION ${private_dir}/bin)
  install(CODE "file(CREATE_LINK ../../${private_dir}/bin/bwrap
                     \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/libexec/toolcell/bwrap\" SYMBOLIC)")
endif()

install(CODE [[
  if(POLICY CMP0207)
    cmake_policy(SET CMP0207 NEW)
  endif()]])
set(c_library "^(ld-linux.*|lib(c|m|dl|rt|pthread))\\.so")
install(RUNTIME_DEPENDENCY_SET private DESTINATION ${private_dir}/lib PRE_EXCLUDE_REGEXES "${c_library}")
install(RUNTIME_DEPENDENCY_SET codecs DESTINATION ${codecs_dir}
        PRE_EXCLUDE_REGEXES "${c_library}" "^lib(stdc\\+\\+|gcc_s)\\.so")

# The libraries, and their CMake package.

set(public_layers cells session image mcp openapi items containers)
set(public_names runtime host image mcp openapi items containers)
foreach(layer name IN ZIP_LISTS public_layers public_names)
  set_target_properties(toolcell_${layer} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS toolcell_${layer} EXPORT toolcell DESTINATION lib/toolcell)
endforeach()
foreach(layer IN ITEMS base async source protocol host_headers schema catalog policy programs
                       files patch process shell http http_client mcp_wire)
  set_target_properties(toolcell_${layer} PROPERTIES EXPORT_NAME detail_${layer})
  install(TARGETS toolcell_${layer} EXPORT toolcell DESTINATION lib/toolcell)
endforeach()
install(FILES "${PCRE2_STATIC_LIBRARY}" "${YAML_CPP_STATIC_LIBRARY}" DESTINATION lib/toolcell)

target_include_directories(toolcell_base INTERFACE $<INSTALL_INTERFACE:include> $<INSTALL_INTERFACE:${third_party_headers}>)
file(STRINGS "${Boost_INCLUDE_DIR}/boost/version.hpp" boost_version REGEX "define BOOST_VERSION ")
string(REGEX MATCH "[0-9]+" boost_version "${boost_version}")
target_compile_definitions(toolcell_base INTERFACE $<INSTALL_INTERFACE:TOOLCELL_BOOST_VERSION=${boost_version}>)
# conda-forge's assembler marks `push f@GOTPCREL(%rip)` as relaxable, in PCRE2 and yaml-cpp too. GNU ld 2.40 does not
# expect that, and turns the instruction into a call of f.
target_link_options(toolcell_base INTERFACE $<INSTALL_INTERFACE:LINKER:--no-relax>)

install(EXPORT toolcell NAMESPACE toolcell:: FILE toolcell-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(toolcell-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/toolcell-config.cmake cmake/HelperDir.cmake "${PROJECT_BINARY_DIR}/toolcell-config-version.cmake"
        DESTINATION ${package_dir})

# The headers: ours, nlohmann's, and Asio with the parts of Boost that it needs.

install(DIRECTORY runtime/include/toolcell host/include/toolcell DESTINATION include)
find_path(NLOHMANN_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
install(DIRECTORY "${NLOHMANN_INCLUDE_DIR}/nlohmann" DESTINATION ${third_party_headers})
foreach(part IN ITEMS asio assert cerrno compat config cstdint mp11 system throw_exception variant2 version)
  install(DIRECTORY "${Boost_INCLUDE_DIR}/boost/${part}" DESTINATION ${third_party_headers}/boost OPTIONAL)
  install(FILES "${Boost_INCLUDE_DIR}/boost/${part}.hpp" DESTINATION ${third_party_headers}/boost OPTIONAL)
endforeach()
install(FILES "${Boost_INCLUDE_DIR}/boost/exception/exception.hpp" DESTINATION ${third_party_headers}/boost/exception)

# The manual, the samples and the notices.

install(FILES README.md DESTINATION share/toolcell)
install(DIRECTORY docs samples DESTINATION share/toolcell USE_SOURCE_PERMISSIONS PATTERN CMakeLists.txt EXCLUDE)
get_filename_component(packages_prefix "${V8_LIBRARY}/../.." ABSOLUTE)
install(CODE "set(packages_prefix [[${packages_prefix}]])")
install(SCRIPT cmake/Notices.cmake)
