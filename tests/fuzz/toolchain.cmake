# Builds with the Clang of .deps/checkers/, for its libFuzzer, against the usual libraries.
include("${CMAKE_CURRENT_LIST_DIR}/../../cmake/conda-toolchain.cmake")
set(CMAKE_CXX_COMPILER "${deps}/checkers/bin/clang++-22")
set(CMAKE_CXX_COMPILER_TARGET x86_64-conda-linux-gnu)
set(CMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN "${deps}")
set(CMAKE_SYSROOT "${deps}/x86_64-conda-linux-gnu/sysroot")
set(CMAKE_BUILD_RPATH "${deps}/lib")

set(CMAKE_CXX_FLAGS_INIT "-O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all \
  -fsanitize=fuzzer-no-link,address,undefined")
set(TOOLCELL_FUZZING ON)
