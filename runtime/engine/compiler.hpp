#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "bindings/port.hpp"
#include "engine/module.hpp"
#include "engine/source_map.hpp"
#include "typescript/stripper.hpp"

namespace toolcell::engine {

/// Makes a module of one script, in whichever of the allowed forms it came: JavaScript or TypeScript, and in lenient
/// mode fenced, as a lone function or with a top-level `return`. Lives on the stack.
struct Compiler {
  const bindings::Js& js;
  const protocol::Start& start;
  bool lenient;
  typescript::Stripper& stripper;
  bindings::Port& port;
  SourceMap& source_map;

  /// The script, or how it fails without running.
  using Result = std::variant<CompiledScript, protocol::Finished>;
  Result compile() const;

 private:
  struct SyntaxError {
    protocol::Finished failure{};
    /// Where the token that V8 points at ends.
    source::Position end{};
  };
  using Attempt = std::variant<CompiledScript, SyntaxError>;

  Attempt compile_text(std::string_view text) const;
  Attempt compile_javascript(std::string_view text) const;
  std::optional<CompiledScript> compile_exporting_last_expression(std::string_view text) const;
  SyntaxError likelier_error(SyntaxError from_v8, const typescript::Refusal& refusal, std::string_view text) const;
};

}  // namespace toolcell::engine
