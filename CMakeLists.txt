cmake_minimum_required(VERSION 3.25)
project(toolcell VERSION 0.2.0 LANGUAGES CXX)

option(TOOLCELL_TESTS "Build the tests, benchmarks and samples" ${PROJECT_IS_TOP_LEVEL})
option(TOOLCELL_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
option(TOOLCELL_UNITY "Compile each target as one file, which takes a third of the time" ON)

set(CMAKE_UNITY_BUILD ${TOOLCELL_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(TOOLCELL_CHOOSES_OPTIMISATION ON)
  # Optimised, with assertions left in.
  add_compile_options(-O2 -fno-semantic-interposition)
endif()

set(TOOLCELL_HELPER_DIR "${PROJECT_BINARY_DIR}/bin")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(HelperDir)
include(Layers)

toolcell_add_helper_dir(toolcell_helper_dir STATIC "${TOOLCELL_HELPER_DIR}")
# Our own programs find their helpers from where they are, so that an installed one never runs those of a build.
toolcell_add_helper_dir(toolcell_no_helper_dir OBJECT "")

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.12 REQUIRED)
find_package(V8 REQUIRED)
# The headers-only Boost package has no CMake configuration.
find_path(Boost_INCLUDE_DIR boost/asio.hpp REQUIRED)
add_library(toolcell_boost INTERFACE)
target_include_directories(toolcell_boost SYSTEM INTERFACE "${Boost_INCLUDE_DIR}")

foreach(layer IN ITEMS base async source protocol typescript engine worker cells)
  add_subdirectory(runtime/${layer})
endforeach()
add_subdirectory(bindings)
add_subdirectory(host)
include(Install)

if(TOOLCELL_TESTS)
  enable_testing()
  add_subdirectory(samples)
  add_subdirectory(tests)
  add_subdirectory(sdk/node/test)
endif()
