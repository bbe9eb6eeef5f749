#pragma once

#include <v8-promise.h>

#include "bindings/js.hpp"

namespace toolcell::bindings {

/// The `host` object that the prelude is given. prelude/host.d.ts describes it.
v8::Local<v8::Object> make_natives(const Js& js);

/// Makes ALL_TOOLS a property that looks like any other, but is fetched when it is first read.
void define_all_tools(const Js& js);

/// Has the isolate refuse `import()` and report rejections to the running script's state.
void install_isolate_callbacks(v8::Isolate* isolate);

}  // namespace toolcell::bindings
