#pragma once

// The forms of a script that only lenient mode accepts. In each, every line and column stays where it was.

#include <optional>
#include <string>
#include <string_view>

#include "engine/module.hpp"

namespace toolcell::engine {

/// `source` with spaces in place of a Markdown fence around it, and with a `#!` line made a comment.
std::string without_fence(std::string_view source);

/// Nothing unless the script is one function and no more.
std::optional<CompiledScript> compile_lone_function(const bindings::Js& js, std::string_view text);

/// Compiles a script that may `return` at its top level. Throws JsThrew for a syntax error.
CompiledScript compile_allowing_return(const bindings::Js& js, std::string_view text);

}  // namespace toolcell::engine
