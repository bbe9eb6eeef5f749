# The public headers of toolcell::host, which every layer below may use.
add_library(toolcell_host_headers INTERFACE)
target_include_directories(toolcell_host_headers INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(toolcell_host_headers INTERFACE toolcell_base)

add_subdirectory(system/files)
add_subdirectory(system/process)
add_subdirectory(system/net)
add_subdirectory(system/http)
add_subdirectory(system/http_client)
add_subdirectory(system/http_server)

add_subdirectory(contracts/schema)
add_subdirectory(contracts/catalog)
add_subdirectory(contracts/policy)

add_subdirectory(tools/patch)
add_subdirectory(tools/image)
add_subdirectory(tools/shell)
add_subdirectory(tools/containers)
add_subdirectory(tools/mcp)
add_subdirectory(tools/openapi)

add_subdirectory(programs)
add_subdirectory(session)

add_subdirectory(frontends/flags)
add_subdirectory(frontends/settings)
add_subdirectory(frontends/items)
add_subdirectory(frontends/items/lines)
add_subdirectory(frontends/mcp_server)
add_subdirectory(frontends/cli)
add_subdirectory(frontends/codex)
