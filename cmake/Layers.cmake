# The few kinds of target that the project has.

add_library(toolcell_warnings INTERFACE)
target_compile_options(toolcell_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow=local -Wold-style-cast -Wnon-virtual-dtor
  -Woverloaded-virtual -Wimplicit-fallthrough
  # When it optimises, GCC 12 wrongly reports these inside std::string, std::optional and Asio's coroutine frames.
  -Wno-restrict -Wno-maybe-uninitialized -Wno-mismatched-new-delete
  # This one misfires for any source file that is included, as in a unity build.
  -Wno-subobject-linkage
  $<$<BOOL:${TOOLCELL_WARNINGS_AS_ERRORS}>:-Werror>)

# What the linter needs before it can read the sources.
add_custom_target(generated_sources)

include(LayerOrder)

# toolcell_layer(NAME [INTERNAL] [HOT] SOURCES file... [USES target...] [PRIVATELY_USES target...])
#
# Makes the current folder the static library toolcell_NAME, whose headers are included as "NAME/file.hpp". The
# folder is reached through a link of its own, so only targets that use the layer can include it.
#
# An INTERNAL layer is used through the public headers alone. Its own are reached by using toolcell_NAME_internals.
#
# A HOT layer is fully optimised. The others spend their time in those, or in the kernel, and compile a quarter sooner
# for being optimised less.
function(toolcell_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "INTERNAL;HOT" "" "SOURCES;USES;PRIVATELY_USES")
  set(include_root "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${include_root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${name}" SYMBOLIC)

  add_library(toolcell_${name} STATIC ${layer_SOURCES})
  if(layer_INTERNAL)
    target_include_directories(toolcell_${name} PRIVATE "${include_root}")
    add_library(toolcell_${name}_internals INTERFACE)
    target_include_directories(toolcell_${name}_internals INTERFACE "${include_root}")
    target_link_libraries(toolcell_${name}_internals INTERFACE toolcell_${name})
  else()
    target_include_directories(toolcell_${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
  endif()
  if(TOOLCELL_CHOOSES_OPTIMISATION AND NOT layer_HOT)
    target_compile_options(toolcell_${name} PRIVATE -O1)
  endif()
  target_link_libraries(toolcell_${name}
    PUBLIC ${layer_USES}
    PRIVATE ${layer_PRIVATELY_USES} "$<BUILD_INTERFACE:toolcell_warnings>")
  toolcell_check_layer(toolcell_${name} ${layer_USES} ${layer_PRIVATELY_USES})
endfunction()

# toolcell_program(NAME SOURCES file... [USES target...]) makes build/bin/NAME.
add_custom_target(programs)
function(toolcell_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "SOURCES;USES")
  add_executable(${name} ${program_SOURCES})
  target_link_libraries(${name} PRIVATE ${program_USES} toolcell_no_helper_dir toolcell_warnings)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${TOOLCELL_HELPER_DIR}")
  add_dependencies(programs ${name})
  toolcell_check_layer(${name} ${program_USES})
endfunction()

# toolcell_test(NAME SOURCES file... [USES target...]) makes build/tests/NAME_test and gives its tests to CTest.
function(toolcell_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
  add_executable(${name}_test ${test_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${test_USES} toolcell_support GTest::gmock_main GTest::gmock
                                             GTest::gtest toolcell_warnings)
  # Optimising a test takes longer than it could ever save.
  target_compile_options(${name}_test PRIVATE -O0)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  gtest_discover_tests(${name}_test TEST_PREFIX "${name}/" DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

# toolcell_benchmark(NAME SOURCES file... [USES target...]) makes build/bench/NAME, which ./dev bench runs.
add_custom_target(benchmarks)
function(toolcell_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 bench "" "" "SOURCES;USES")
  add_executable(${name}_bench EXCLUDE_FROM_ALL ${bench_SOURCES})
  target_link_libraries(${name}_bench PRIVATE ${bench_USES} toolcell_support toolcell_warnings)
  set_target_properties(${name}_bench PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
  add_dependencies(benchmarks ${name}_bench)
endfunction()
