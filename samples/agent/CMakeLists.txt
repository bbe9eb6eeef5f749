find_package(CURL REQUIRED)
add_executable(agent_sample agent.cpp)
target_link_libraries(agent_sample PRIVATE toolcell::items CURL::libcurl toolcell_warnings)
target_compile_options(agent_sample PRIVATE -O0)
