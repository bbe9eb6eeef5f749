# bundle(NAME module...) makes NAME.inc, the text of the modules as a string literal.
function(bundle name)
  list(TRANSFORM ARGN PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE modules)
  add_custom_command(OUTPUT ${name}.inc VERBATIM
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${name}.inc "-DMODULES=${modules}" -P "${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake"
    DEPENDS ${modules} "${PROJECT_SOURCE_DIR}/cmake/Bundle.cmake")
  add_custom_target(${name}_bundle DEPENDS ${name}.inc)
  add_dependencies(generated_sources ${name}_bundle)
endfunction()

bundle(prelude prelude/errors.js prelude/values.js prelude/output.js prelude/tools.js prelude/settled.js
               prelude/random.js prelude/intl.js prelude/main.js)
bundle(lenient lenient/inspect.js lenient/console.js lenient/encoding.js lenient/search_params.js lenient/url.js
               lenient/main.js)

find_package(Boost REQUIRED CONFIG COMPONENTS url)

toolcell_layer(bindings HOT
  SOURCES exact_integers.cpp js.cpp lenient_natives.cpp natives.cpp prelude.cpp script_state.cpp symptoms.cpp
  USES toolcell_protocol V8::V8
  PRIVATELY_USES Boost::url)
add_dependencies(toolcell_bindings lenient_bundle prelude_bundle)
target_include_directories(toolcell_bindings PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
# The prelude is one string literal, longer than the standard obliges a compiler to accept.
set_property(SOURCE prelude.cpp PROPERTY COMPILE_OPTIONS -Wno-overlength-strings)
# It derives from a class of V8's, and V8 is built without type information.
set_property(SOURCE lenient_natives.cpp PROPERTY COMPILE_OPTIONS -fno-rtti)
