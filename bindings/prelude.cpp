#include "bindings/prelude.hpp"

#include <memory>

#include <v8-extension.h>
#include <v8-function.h>

#include "bindings/natives.hpp"

namespace toolcell::bindings {
namespace {

constexpr const char* extension_name = "toolcell";
constexpr const char* extension_source =
    "globalThis.prelude = function (host) { 'use strict';\n"
#include "prelude.inc"
    "};";

}  // namespace

void Prelude::register_source() {
  v8::RegisterExtension(std::make_unique<v8::Extension>(extension_name, extension_source));
}

v8::Local<v8::Context> Prelude::new_context(v8::Isolate* isolate) {
  const char* name = extension_name;
  v8::ExtensionConfiguration extensions(1, &name);
  return v8::Context::New(isolate, &extensions);
}

Prelude::Prelude(const Js& js) {
  const v8::Local<v8::Object> global = js.context()->Global();
  const auto body = must(global->Get(js.context(), js.string("prelude"))).As<v8::Function>();
  must(global->Delete(js.context(), js.string("prelude")));

  v8::Local<v8::Value> host = make_natives(js);
  exports_.Reset(js.isolate(), must(body->Call(js.context(), global, 1, &host)).As<v8::Object>());
  define_all_tools(js);
}

v8::Local<v8::Value> Prelude::call(const Js& js, std::string_view name,
                                   std::initializer_list<v8::Local<v8::Value>> arguments) const {
  const v8::Local<v8::Object> exports = exports_.Get(js.isolate());
  const auto function = must(exports->Get(js.context(), js.string(name))).As<v8::Function>();
  v8::LocalVector<v8::Value> values(js.isolate(), arguments);
  return must(function->Call(js.context(), exports, static_cast<int>(values.size()), values.data()));
}

}  // namespace toolcell::bindings
