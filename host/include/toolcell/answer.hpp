#pragma once

// A model's call of one of Session::model_tools(), and the answer to it, in every provider's form.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/cell.hpp>
#include <toolcell/tool.hpp>

namespace toolcell {

struct ModelCall {
  /// `exec`, `wait`, or any other tool's name, as declared or as scripts spell it.
  std::string name{};
  /// As the provider gives them: an object, or a string that holds JSON text or a freeform tool's input.
  Json arguments{};
  RequestContext context{};
  std::string name_space{};
  /// How the model made the call, which says how to read a string. If unset, it is inferred.
  std::optional<ToolKind> kind{};
  /// These win over what the model asks of `exec` and `wait`.
  ObserveOptions observe{};

  // Each is optional, is called on the host's executor, and must neither block nor throw.

  /// Is told the id of an `exec`'s cell, before any of its events.
  std::function<void(const std::string& cell_id)> on_cell_start{};
  /// Is told the id of a direct call, before any of its events.
  std::function<void(const std::string& call_id)> on_call_start{};
  /// Is shown each item of an `exec`'s script as it is made, until the script ends. The observations have them too.
  std::function<void(const OutputItem& item)> on_output{};

  // For a harness that declares tools to the model by itself.

  /// A registered tool named `exec` or `wait` takes the call, if there is one.
  bool prefer_registered_tool = false;
  /// Takes the call in place of the session's tool of that name. It must check its own arguments.
  std::optional<Tool> tool{};
  /// The call was made by this program, which the provider runs. It counts as a script's call, with this as its cell
  /// id.
  std::string program_id{};
};

/// Reads a Responses `function_call` or `custom_tool_call`, an element of a Chat Completions message's `tool_calls`, an
/// Anthropic `tool_use` block, or an MCP `tools/call` request or its `params`. The call's id becomes the context's
/// `caller_id`. Throws std::invalid_argument for anything else; what the model wrote inside is never a reason to throw.
ModelCall read_model_call(const Json& call);

/// Has either an observation or a result.
struct Answer {
  /// From the call's RequestContext. Providers match an output to its call by this.
  std::string caller_id{};
  ToolKind kind = ToolKind::function;
  /// Of `exec` or `wait`.
  std::optional<Observation> observation{};
  /// Of a direct call. It is also the error of an `exec` or `wait` whose arguments could not be read.
  std::optional<ToolResult> result{};
  /// The tool declares an output schema, so the model expects JSON text even for a string or an error.
  bool is_json = false;

  bool is_error() const;

  /// All that the model should read.
  std::vector<OutputItem> to_model_items() const;

  /// What to send back. Media that the format cannot carry become a line of text that says so.
  ///
  /// - responses: a `function_call_output` or `custom_tool_call_output` item.
  /// - chat: an array of messages. The first has the role `tool`. That can hold only text, so images follow in a `user`
  ///   message, which must come after the `tool` messages of all the calls of that turn.
  /// - anthropic: a `tool_result` block.
  /// - mcp: a `CallToolResult`.
  Json to_model_output(ToolFormat format = ToolFormat::responses) const;
};

}  // namespace toolcell
