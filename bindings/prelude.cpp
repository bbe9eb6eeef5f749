#include "bindings/prelude.hpp"

#include <memory>
#include <utility>

#include <v8-extension.h>
#include <v8-function.h>

#include "bindings/lenient_natives.hpp"
#include "bindings/natives.hpp"

namespace toolcell::bindings {
namespace {

constexpr const char* extension_name = "toolcell";
constexpr const char* extension_source =
    "globalThis.prelude = function (host) { 'use strict';\n"
#include "prelude.inc"
    "}; globalThis.lenient = function (host, web) { 'use strict';\n"
#include "lenient.inc"
    "};";

v8::Local<v8::Function> take_bundle(const Js& js, std::string_view name) {
  const v8::Local<v8::Object> global = js.context()->Global();
  const auto bundle = js.get(global, name).As<v8::Function>();
  must(global->Delete(js.context(), js.string(name)));
  return bundle;
}

}  // namespace

void Prelude::register_source() {
  v8::RegisterExtension(std::make_unique<v8::Extension>(extension_name, extension_source));
}

v8::Local<v8::Context> Prelude::new_context(v8::Isolate* isolate) {
  const char* name = extension_name;
  v8::ExtensionConfiguration extensions(1, &name);
  return v8::Context::New(isolate, &extensions);
}

Prelude::Prelude(const Js& js) : lenient_bundle_(js.isolate(), take_bundle(js, "lenient")) {
  exports_.Reset(js.isolate(), js.call(take_bundle(js, "prelude"), {make_natives(js)}).As<v8::Object>());
  define_all_tools(js);
}

bool Prelude::load_lenient(const Js& js) {
  if (lenient_bundle_.IsEmpty()) return false;
  const auto more = js.call(lenient_bundle_.Get(js.isolate()), {make_natives(js), make_lenient_natives(js)});
  must(exports_.Get(js.isolate())->SetPrototypeV2(js.context(), more));
  lenient_bundle_.Reset();
  return true;
}

void Prelude::make_lenient(const Js& js) {
  load_lenient(js);
  if (!std::exchange(lenient_, true)) call(js, "addGlobals", {});
}

v8::Local<v8::Value> Prelude::call(const Js& js, std::string_view name,
                                   std::initializer_list<v8::Local<v8::Value>> arguments) const {
  return js.call(js.get(exports_.Get(js.isolate()), name), arguments);
}

}  // namespace toolcell::bindings
