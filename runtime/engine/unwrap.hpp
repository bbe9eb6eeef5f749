#pragma once

#include <string_view>

#include "engine/compile.hpp"

namespace toolcell::engine {

/// Compiles a script that may be in a Markdown fence, be a lone function, or `return` at its top level. Every line and
/// column stays where it was. Throws JsThrew for a syntax error.
Program compile_leniently(const bindings::Js& js, std::string_view source);

}  // namespace toolcell::engine
