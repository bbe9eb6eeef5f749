# The public headers of toolcell::host, which every layer below may use.
add_library(toolcell_host_headers INTERFACE)
target_include_directories(toolcell_host_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(toolcell_host_headers INTERFACE toolcell_base)

foreach(layer IN ITEMS schema catalog policy patch image process shell dispatch mcp net mcp_server
                       containers responses flags cli codex)
  add_subdirectory(${layer})
endforeach()
