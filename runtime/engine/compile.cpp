#include "engine/compile.hpp"

namespace toolcell::engine {

v8::Local<v8::Module> compile(const bindings::Js& js, std::string_view text, int first_line) {
  const v8::ScriptOrigin origin(js.string(script_file_name), first_line - 1, 0, false, -1, {}, false, false,
                                /*is_module=*/true);
  v8::ScriptCompiler::Source source(js.string(text), origin);
  return bindings::must(v8::ScriptCompiler::CompileModule(js.isolate(), &source));
}

}  // namespace toolcell::engine
