# A project that knows toolcell only through its installed package.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES CXX)

find_package(toolcell 999 QUIET)
if(toolcell_FOUND)
  message(FATAL_ERROR "toolcell ${toolcell_VERSION} was taken for a later release")
endif()
# A project that asks for an earlier release gets this one.
find_package(toolcell 0.1 REQUIRED)
find_package(toolcell 0.2 REQUIRED)

add_executable(own_function own_function.cpp)
target_link_libraries(own_function PRIVATE toolcell::host)

add_executable(every_target every_target.cpp)
target_link_libraries(every_target PRIVATE toolcell::runtime toolcell::containers toolcell::image toolcell::items
                                           toolcell::mcp toolcell::openapi)
