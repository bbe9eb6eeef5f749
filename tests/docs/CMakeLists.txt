find_program(NODE_PROGRAM node REQUIRED)

# A new page changes the README too, whose table lists it. CONFIGURE_DEPENDS would leave no build ever up to date.
file(GLOB pages "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
add_custom_command(OUTPUT examples.cpp VERBATIM
  COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/write_cpp.mjs" examples.cpp
  DEPENDS write_cpp.mjs examples.mjs ${pages})
add_custom_target(docs_source DEPENDS examples.cpp)
add_dependencies(generated_sources docs_source)

add_executable(docs_examples examples.cpp)
add_dependencies(docs_examples docs_source toolcell)
target_include_directories(docs_examples PRIVATE .)
target_link_libraries(docs_examples PRIVATE toolcell::containers toolcell::image toolcell::items toolcell::mcp
                                            toolcell::openapi)
target_compile_options(docs_examples PRIVATE -O0)

add_test(NAME docs/examples COMMAND "${NODE_PROGRAM}" "${CMAKE_CURRENT_SOURCE_DIR}/docs_test.mjs")
set_tests_properties(docs/examples PROPERTIES TIMEOUT 300
  ENVIRONMENT "TOOLCELL_PROGRAM=$<TARGET_FILE:toolcell>;EXAMPLES_PROGRAM=$<TARGET_FILE:docs_examples>")
