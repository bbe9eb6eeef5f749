# The stripper is amaro, from the Node.js package that also has V8. It is compiled into the worker, so that a cell needs
# no file for it.
get_filename_component(v8_prefix "${V8_LIBRARY}/../.." ABSOLUTE)
find_program(TOOLCELL_NODE node HINTS "${v8_prefix}/bin" REQUIRED)
add_custom_command(OUTPUT amaro.cpp BYPRODUCTS amaro.js amaro.wasm VERBATIM
  COMMAND "${TOOLCELL_NODE}" "${CMAKE_CURRENT_SOURCE_DIR}/embed_amaro.mjs" "${CMAKE_CURRENT_BINARY_DIR}"
  DEPENDS embed_amaro.mjs strip.mjs "${V8_LIBRARY}")
add_library(toolcell_amaro STATIC amaro.cpp)
set_target_properties(toolcell_amaro PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)

toolcell_layer(typescript
  SOURCES stripper.cpp
  USES toolcell_bindings toolcell_source
  PRIVATELY_USES toolcell_amaro)
