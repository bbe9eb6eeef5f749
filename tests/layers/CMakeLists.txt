foreach(front_end IN ITEMS items lines settings mcp_server codex cli)
  add_test(NAME layers/${front_end}_cannot_include_private_headers COMMAND_EXPAND_LISTS
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/private_headers_test" "${CMAKE_CXX_COMPILER}"
                   "-I$<JOIN:$<TARGET_PROPERTY:toolcell_${front_end},INCLUDE_DIRECTORIES>,;-I>")
endforeach()
