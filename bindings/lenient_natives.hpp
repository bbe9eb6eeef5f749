#pragma once

#include "bindings/js.hpp"

namespace toolcell::bindings {

/// The `web` object that the lenient bundle is given. lenient/web.d.ts describes it.
v8::Local<v8::Object> make_lenient_natives(const Js& js);

}  // namespace toolcell::bindings
