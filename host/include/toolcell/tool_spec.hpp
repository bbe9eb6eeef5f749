#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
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
  /// A `program` item of the Responses API, which reaches only the tools that list `programmatic`.
  bool program = false;

  friend bool operator==(const Callers&, const Callers&) = default;
};

/// What constrains the input of a freeform tool.
struct Grammar {
  /// "lark" or "regex".
  std::string syntax{};
  std::string definition{};
};

/// The ways in which providers write a tool down.
enum class ToolFormat { responses, chat, anthropic, mcp };

/// What becomes of a result that does not fit its tool's output schema.
enum class ResultCheck {
  /// The call fails, with the code `invalid_result`.
  reject,
  /// The result is delivered, and the model gets a note on how it differs.
  note,
  /// Results are not checked.
  off,
};

/// JSON Schemas by name.
using SchemaDefinitions = std::map<std::string, Json, std::less<>>;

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
  /// What the namespace as a whole is for. Its members need not all repeat it.
  std::string name_space_description{};
  std::optional<Grammar> grammar{};
  /// Whether the provider is to hold the model's arguments to `parameters`. Unset leaves that to the provider.
  std::optional<bool> strict{};
  /// Keeps the declaration out of the prompt until a search finds it.
  bool defer_loading = false;
  /// The result is an MCP `CallToolResult`, and `output_schema` describes its `structuredContent`.
  bool returns_mcp_result = false;
  /// The fields of its declaration that mean nothing to toolcell, such as MCP's `annotations`, or null. They are
  /// written out again in `declared_in`, and in no other format.
  Json other_fields{};
  ToolFormat declared_in = ToolFormat::responses;
  /// Wins over the session's choice.
  std::optional<ResultCheck> result_check{};
  /// How many of one session's calls of this tool may run at once, wherever it runs. The rest queue. 0 for no limit.
  std::size_t max_running_calls = 0;
  /// Its key in `tools`, if that is not its declared name. A host sets this when scripts would spell two tools alike.
  std::string script_name{};
  /// A server or an API's document declared the tool, so the harness cannot correct it. Its patterns are left for the
  /// server to check, an invalid schema is not checked, and a clash of names renames it. MCP tools count as remote.
  bool remote = false;
  /// Schemas that many tools share. This tool's schemas, and these, name one as `{"$ref": "#/$defs/NAME"}`. With them,
  /// the tool's schemas are compiled at its first call, and one that is not valid is not checked.
  std::shared_ptr<const SchemaDefinitions> definitions{};
};

}  // namespace toolcell
