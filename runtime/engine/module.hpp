#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <v8-script.h>

#include "bindings/js.hpp"

namespace toolcell::engine {

inline constexpr std::string_view script_file_name = "exec_main.mjs";

/// Compiles a module whose first line has the number `first_line`. Throws JsThrew for a syntax error.
v8::Local<v8::Module> compile_module(const bindings::Js& js, std::string_view text, int first_line = 1);

/// The same, but a syntax error gives nothing, and its text goes to `error`. Scripts that go on to run come this way,
/// because a cell's first C++ exception takes longer than compiling does.
std::optional<v8::Local<v8::Module>> try_compile(const bindings::Js& js, std::string_view text, int first_line,
                                                 std::string* error = nullptr);

/// Makes a module without imports ready to be evaluated. Doing so twice does no harm.
void link_module(const bindings::Js& js, v8::Local<v8::Module> module);

/// A script as a module, with what is needed to run it.
struct CompiledScript {
  /// What the module exports by default.
  enum class Export {
    /// Nothing that matters: the module is the script as it was sent.
    nothing,
    /// A function that returns the script as a function.
    function,
    /// The same, where the script's top level uses `await`.
    function_that_awaits,
    /// The value of the script's last expression.
    last_value,
    /// The same, where that expression may be there for its effect alone.
    last_effect,
  };

  v8::Local<v8::Module> module{};
  Export exported = Export::nothing;
};

}  // namespace toolcell::engine
