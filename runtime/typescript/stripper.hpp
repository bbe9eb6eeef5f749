#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <v8-persistent-handle.h>

#include "bindings/js.hpp"
#include "source/position.hpp"

namespace toolcell::typescript {

/// Why a source could not be stripped.
struct Refusal {
  std::string message{};
  /// The source is valid TypeScript, but has syntax that would need code to be generated for it, such as an enum.
  bool unsupported = false;
  /// None if the stripper itself gave up, for lack of stack or memory.
  std::optional<source::Position> position{};
};

/// Replaces TypeScript's types with spaces, so that every line and column stays where it was. It is amaro, a
/// WebAssembly module, in a context of its own that scripts cannot reach. It costs nothing until it is first used.
class Stripper {
 public:
  /// Whether the module has been compiled, which takes far longer than stripping a script does.
  bool loaded() const { return !strip_.IsEmpty(); }

  /// Compiles the module, and those of its functions that most scripts need.
  void warm_up(const bindings::Js& js);

  std::variant<std::string, Refusal> strip(const bindings::Js& js, std::string_view source);

 private:
  void load(v8::Isolate* isolate);
  std::variant<std::string, Refusal> run(v8::Isolate* isolate, std::string_view source) const;

  v8::Global<v8::Context> context_;
  v8::Global<v8::Value> strip_;
};

}  // namespace toolcell::typescript
