#include "engine/module.hpp"

#include <v8-exception.h>

namespace toolcell::engine {
namespace {

/// Never called, since a module with an import is refused before it is linked.
v8::MaybeLocal<v8::Module> no_imports(v8::Local<v8::Context>, v8::Local<v8::String>, v8::Local<v8::FixedArray>,
                                      v8::Local<v8::Module>) {
  return {};
}

v8::MaybeLocal<v8::Module> compile(const bindings::Js& js, std::string_view text, int first_line) {
  const v8::ScriptOrigin origin(js.string(script_file_name), first_line - 1, 0, false, -1, {}, false, false,
                                /*is_module=*/true);
  v8::ScriptCompiler::Source source(js.string(text), origin);
  return v8::ScriptCompiler::CompileModule(js.isolate(), &source);
}

}  // namespace

v8::Local<v8::Module> compile_module(const bindings::Js& js, std::string_view text, int first_line) {
  return bindings::must(compile(js, text, first_line));
}

std::optional<v8::Local<v8::Module>> try_compile(const bindings::Js& js, std::string_view text, int first_line,
                                                 std::string* error) {
  const v8::TryCatch compiling(js.isolate());
  v8::Local<v8::Module> module;
  if (compile(js, text, first_line).ToLocal(&module)) return module;
  if (error != nullptr) *error = js.utf8(compiling.Exception());
  return std::nullopt;
}

void link_module(const bindings::Js& js, v8::Local<v8::Module> module) {
  bindings::must(module->InstantiateModule(js.context(), no_imports));
}

}  // namespace toolcell::engine
