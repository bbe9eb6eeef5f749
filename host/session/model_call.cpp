#include "session/model_call.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_fields.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace dispatch {
namespace {

/// Of a name that no tool has. It is repeated in the error.
constexpr std::size_t most_unknown_name_bytes = 256;
/// A call may be routed on the host's strand, where no large tree is built or freed.
constexpr std::size_t most_parsed_bytes = std::size_t{256} << 10U;

/// No script starts with `{"`, since a string cannot be a label.
bool starts_like_an_object(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('{') && trimmed(text.substr(1)).starts_with('"');
}

ToolKind kind_of(const ModelCall& call, bool tool_is_freeform) {
  if (call.kind) return *call.kind;
  const bool is_input = call.arguments.is_string() && !starts_like_an_object(text_of(call.arguments));
  return tool_is_freeform && is_input ? ToolKind::freeform : ToolKind::function;
}

/// A function's arguments as a value, or null if there are none. Throws std::invalid_argument.
Json parsed(Json arguments) {
  if (!arguments.is_string()) return arguments;
  return trimmed(text_of(arguments)).empty() ? Json() : parse_json(text_of(arguments));
}

/// For `exec`, `wait` and freeform tools, whose arguments are few, though one may be long.
Json few_parsed(Json arguments) {
  if (count_values(text_of(arguments)) > large_tree_values)
    throw std::invalid_argument(concat("over ", large_tree_values, " values"));
  return parsed(std::move(arguments));
}

/// Leaves parsing to the dispatcher, which does it on another thread. Until then, events quote the text in one line.
JsonText unparsed(std::string text) {
  if (const auto fault = json_fault(text, JsonSyntax().max_depth)) throw std::invalid_argument(*fault);
  for (const char line_break : {'\n', '\r'}) {
    for (std::size_t at = 0; (at = text.find(line_break, at)) != std::string::npos;) text[at] = ' ';
  }
  return JsonText::adopt(std::move(text));
}

std::string string_member(Json arguments, const char* name) {
  if (!field(arguments, name).is_string()) throw std::invalid_argument(concat('`', name, "` must be a string"));
  return std::move(arguments[name].get_ref<std::string&>());
}

std::string freeform_input(Json input) {
  if (!input.is_string()) throw std::invalid_argument("the call has no `input`");
  return std::move(input.get_ref<std::string&>());
}

/// A provider that has no freeform tools sends the script as a function's argument.
std::string script_of(Json arguments, ToolKind kind) {
  if (kind == ToolKind::freeform) return freeform_input(std::move(arguments));
  return string_member(few_parsed(std::move(arguments)), "code");
}

JsonText direct_arguments(ModelCall& call, ToolKind kind, bool tool_is_freeform) {
  Json arguments = std::move(call.arguments);
  if (kind == ToolKind::freeform) return Json(freeform_input(std::move(arguments)));
  // The dispatcher passes a program's text on as it is, so that must be exactly what was checked: no key twice.
  if (call.program_id.empty() && !tool_is_freeform && text_of(arguments).size() > most_parsed_bytes)
    return unparsed(std::move(arguments.get_ref<std::string&>()));
  const Json value = tool_is_freeform ? few_parsed(std::move(arguments)) : parsed(std::move(arguments));
  if (const Json& input = field(value, "input"); tool_is_freeform && input.is_string()) return input;
  return value.is_null() ? JsonText() : JsonText(value);
}

ModelCall read_chat_call(const Json& call, ToolKind kind, const Json& inner) {
  return {.name = std::string(text_field(inner, "name")),
          .arguments = field(inner, kind == ToolKind::function ? "arguments" : "input"),
          .context = {.caller_id = std::string(text_field(call, "id"))},
          .kind = kind};
}

ModelCall read_responses_call(const Json& call, ToolKind kind) {
  ModelCall read = read_chat_call(call, kind, call);
  read.context.caller_id = text_field(call, "call_id");
  read.name_space = text_field(call, "namespace");
  return read;
}

ModelCall read_mcp_call(const Json& params, const Json& id) {
  return {.name = std::string(text_field(params, "name")),
          .arguments = field(params, "arguments"),
          .context = {.caller_id = id.is_number() ? id.dump() : std::string(text_of(id)),
                      .traceparent = std::string(text_field(field(params, "_meta"), "traceparent"))},
          .kind = ToolKind::function};
}

}  // namespace

RoutedCall route(ModelCall& call, const ToolView& tools) {
  // The Responses API names the namespace of the tools that have none.
  const std::string name_space = call.name_space == "functions" ? "" : call.name_space;
  const std::string declared = qualified_name(name_space, call.name);
  ToolPointer tool = tools.named(call.name, name_space);
  const std::string key = tool ? tool->key : script_name(declared);
  if (is_cell_tool(key) && !call.prefer_registered_tool) tool = nullptr;
  if (call.tool) tool = std::make_shared<RegisteredTool>(std::move(*call.tool), Contract::Checks::kind_only);

  const bool is_freeform = tool ? tool->tool.spec.kind == ToolKind::freeform : key == "exec";
  const ToolKind kind = kind_of(call, is_freeform);
  const Answer answer{
      .caller_id = call.context.caller_id, .kind = kind, .is_json = tool && tool->contract.has_result_schema()};
  if (tool && !call.program_id.empty() && !tool->tool.spec.callers.program && !tool->tool.spec.callers.script)
    return {ToolError(concat("tool `", key, "` cannot be called from a program"), call_error::caller_not_allowed),
            answer};
  try {
    if (!tool && key == "exec") return {ScriptRequest{script_of(std::move(call.arguments), kind)}, answer};
    if (!tool && key == "wait") return {read_wait_input(few_parsed(std::move(call.arguments))), answer};
    std::string name = tool ? key : repair_utf8(std::string(utf8_head(declared, most_unknown_name_bytes)));
    JsonText arguments = direct_arguments(call, kind, is_freeform);
    return {DirectRequest{std::move(name), std::move(tool), std::move(arguments)}, answer};
  } catch (const std::invalid_argument& error) {
    return {ToolError(concat("failed to parse function arguments: ", error.what()), call_error::invalid_arguments),
            answer};
  }
}

}  // namespace dispatch

ModelCall read_model_call(const Json& call) {
  using namespace dispatch;
  const std::string_view type = text_field(call, "type");
  if (type == "function_call") return read_responses_call(call, ToolKind::function);
  if (type == "custom_tool_call") return read_responses_call(call, ToolKind::freeform);
  // Some servers that imitate Chat Completions leave the type out.
  if (const Json& inner = field(call, "function"); inner.is_object())
    return read_chat_call(call, ToolKind::function, inner);
  if (const Json& inner = field(call, "custom"); inner.is_object())
    return read_chat_call(call, ToolKind::freeform, inner);
  if (type == "tool_use") {
    return {.name = std::string(text_field(call, "name")),
            .arguments = field(call, "input"),
            .context = {.caller_id = std::string(text_field(call, "id"))},
            .kind = ToolKind::function};
  }
  if (text_field(call, "method") == "tools/call") return read_mcp_call(field(call, "params"), field(call, "id"));
  if (type.empty() && field(call, "name").is_string()) return read_mcp_call(call, Json());
  throw std::invalid_argument(
      "this is not a tool call: expected a function_call, a custom_tool_call, an element of tool_calls, a tool_use "
      "block, or the params of tools/call");
}

}  // namespace toolcell
