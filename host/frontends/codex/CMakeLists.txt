find_package(Protobuf REQUIRED)
find_path(NGHTTP2_INCLUDE_DIR nghttp2/nghttp2.h REQUIRED)
find_library(NGHTTP2_LIBRARY NAMES libnghttp2.a nghttp2 REQUIRED)

# The generated code is a target apart, so that it is not held to our warnings.
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(OUTPUT "${generated}/code_mode.pb.cc" "${generated}/code_mode.pb.h"
  COMMAND protobuf::protoc "--cpp_out=${generated}" "--proto_path=${CMAKE_CURRENT_SOURCE_DIR}" code_mode.proto
  DEPENDS code_mode.proto VERBATIM)
add_custom_target(codex_generated DEPENDS "${generated}/code_mode.pb.h")
add_dependencies(generated_sources codex_generated)
add_library(toolcell_codex_messages STATIC "${generated}/code_mode.pb.cc")
add_dependencies(toolcell_codex_messages codex_generated)
target_include_directories(toolcell_codex_messages SYSTEM PUBLIC "${generated}")
target_link_libraries(toolcell_codex_messages PUBLIC protobuf::libprotobuf-lite)

toolcell_layer(codex HOT
  SOURCES catalog.cpp event_stream.cpp grpc_connection.cpp ids.cpp json_check.cpp metrics.cpp outcome.cpp rpc.cpp
          service.cpp session.cpp tool_calls.cpp transport.cpp
  USES toolcell::runtime toolcell_async toolcell_net toolcell_codex_messages
  PRIVATELY_USES "${NGHTTP2_LIBRARY}")
target_include_directories(toolcell_codex SYSTEM PRIVATE "${NGHTTP2_INCLUDE_DIR}")

toolcell_program(toolcell-codex-host SOURCES main.cpp USES toolcell_codex toolcell_flags)
add_dependencies(toolcell-codex-host toolcell-worker)
