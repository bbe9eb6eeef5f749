# Builds with the compiler and libraries that build-v8.sh puts in .deps/.
get_filename_component(deps "${CMAKE_CURRENT_LIST_DIR}/../.deps" ABSOLUTE)
file(GLOB CMAKE_CXX_COMPILER "${deps}/bin/*-conda-linux-gnu-g++")
set(CMAKE_CXX_COMPILER_LAUNCHER "${deps}/bin/ccache" CACHE FILEPATH "")
set(CMAKE_MAKE_PROGRAM "${deps}/bin/ninja" CACHE FILEPATH "")
list(APPEND CMAKE_PREFIX_PATH "${deps}")
