# Static, so that users of toolcell::host need no further shared library.
find_library(PCRE2_STATIC_LIBRARY libpcre2-8.a REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)

toolcell_layer(schema HOT
  SOURCES assertions.cpp checker.cpp compile.cpp explain.cpp linker.cpp nearest_branch.cpp pattern.cpp portable.cpp
          reference.cpp schema.cpp strict.cpp value.cpp
  USES toolcell_base
  PRIVATELY_USES "$<BUILD_INTERFACE:${PCRE2_STATIC_LIBRARY}>")
target_include_directories(toolcell_schema SYSTEM PRIVATE "${PCRE2_INCLUDE_DIR}")
