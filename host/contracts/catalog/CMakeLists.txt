toolcell_layer(catalog HOT
  SOURCES combine.cpp declarations.cpp definitions.cpp entry.cpp names.cpp prompt.cpp read_tools.cpp references.cpp
          schema_types.cpp script_tools.cpp search.cpp search_answer.cpp search_index.cpp shrink.cpp spelling.cpp text.cpp
          tool_sections.cpp type.cpp words.cpp write_tools.cpp
  USES toolcell_host_headers
  PRIVATELY_USES toolcell_files toolcell_schema)
