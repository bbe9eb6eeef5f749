#pragma once

#include <string_view>

#include <v8-script.h>

#include "bindings/js.hpp"

namespace toolcell::engine {

inline constexpr std::string_view script_file_name = "exec_main.mjs";

/// A compiled script.
struct Program {
  v8::Local<v8::Module> module{};
  /// The module only exports, by default, a function that returns the script as a function.
  bool is_function = false;
  /// That function is a top level that uses `await`.
  bool awaits_in_function = false;
};

/// Compiles a module whose first line has the number `first_line`. Throws JsThrew for a syntax error.
v8::Local<v8::Module> compile(const bindings::Js& js, std::string_view text, int first_line = 1);

}  // namespace toolcell::engine
