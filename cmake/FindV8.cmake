# Finds V8 and defines the target V8::V8. Set V8_ROOT to choose among several.
find_path(V8_INCLUDE_DIR v8.h PATH_SUFFIXES node v8)
find_library(V8_LIBRARY NAMES v8_monolith libnode.so.147 node NAMES_PER_DIR)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(V8 REQUIRED_VARS V8_LIBRARY V8_INCLUDE_DIR)

if(V8_FOUND AND NOT TARGET V8::V8)
  add_library(V8::V8 UNKNOWN IMPORTED)
  set_target_properties(V8::V8 PROPERTIES
    IMPORTED_LOCATION "${V8_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${V8_INCLUDE_DIR}"
    # V8 is built with a newer compiler than ours, and finds that compiler's libraries when it is loaded.
    INTERFACE_LINK_OPTIONS "LINKER:--allow-shlib-undefined")
endif()
