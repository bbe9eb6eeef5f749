#pragma once

// How a C++ function is offered to the bindings' JavaScript.

#include <v8-function.h>

#include "bindings/script_state.hpp"

namespace toolcell::bindings {

using Arguments = v8::FunctionCallbackInfo<v8::Value>;
/// Empty for `undefined`.
using Result = v8::Local<v8::Value>;

/// Every call from V8 into our code goes through here, so that no C++ exception crosses a V8 frame and nothing has
/// an effect after the script's end. Running out of memory ends the process, as it does inside V8.
template <class Body>
Result guarded(v8::Isolate* isolate, Body body) noexcept {
  ScriptState* script = ScriptState::running_in(isolate);
  if (script == nullptr) return {};
  try {
    return body(Js(isolate), *script);
  } catch (const JsThrew&) {
    return {};
  }
}

template <Result (*Function)(const Js&, ScriptState&, const Arguments&)>
void add_native(const Js& js, v8::Local<v8::Object> host, std::string_view name) {
  const auto callback = [](const Arguments& arguments) {
    const Result result = guarded(arguments.GetIsolate(), [&](const Js& entered, ScriptState& script) {
      return Function(entered, script, arguments);
    });
    if (!result.IsEmpty()) arguments.GetReturnValue().Set(result);
  };
  js.define(host, name, must(v8::Function::New(js.context(), callback)));
}

}  // namespace toolcell::bindings
