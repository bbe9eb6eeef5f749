#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

namespace toolcell {

enum class ToolKind {
  /// Takes a JSON object.
  function,
  /// Takes one string, such as a patch. The Responses API calls this a custom tool.
  freeform,
};

/// Who may call a tool.
struct Callers {
  /// The model itself, through Session::call.
  bool direct = true;
  /// Scripts, through `tools`.
  bool script = true;

  friend bool operator==(const Callers&, const Callers&) = default;
};

/// What a model is told about a tool.
struct ToolSpec {
  std::string name{};
  std::string description{};
  /// The JSON Schema of a function tool's arguments, or null for any object.
  Json parameters{};
  /// The JSON Schema of its result, or null for anything.
  Json output_schema{};
  ToolKind kind = ToolKind::function;
  /// Scripts reach a tool in a namespace as `tools.<namespace>__<name>`.
  std::string name_space{};
  Callers callers{};
  /// Someone must agree to each call, unless the policy says otherwise.
  bool require_approval = false;
};

}  // namespace toolcell
