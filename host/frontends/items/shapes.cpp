#include "items/shapes.hpp"

#include <stdexcept>

#include <toolcell/catalog.hpp>
#include <toolcell/mcp.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "items/item_error.hpp"

namespace toolcell::responses {
namespace {

constexpr int json_rpc_internal_error = -32603;

/// The text of a `CallToolResult` that has nothing else, or its JSON.
std::string mcp_text(const Json& value) {
  Answer answer{.result = ToolResult(value)};
  answer.result->mcp = true;
  std::vector<OutputItem> items = answer.to_model_items();
  if (items.size() != 1 || items.front().kind != ItemKind::text) return JsonText(value).release();
  return std::move(items.front().content);
}

std::string server_label(const ToolSpec& spec) { return spec.name_space.substr(std::string_view("mcp__").size()); }

Json mcp_call_error(const ToolError& error) {
  return {{"type", error.code() == mcp_error::http_error ? "http_error" : "mcp_protocol_error"},
          {"code", error.number() != 0 ? error.number() : json_rpc_internal_error},
          {"message", error.what()}};
}

Json request_item(std::string id, const char* kind, Event::Body body) {
  Json item = {{"type", "toolcell.request"}, {"id", std::move(id)}, {"kind", kind}};
  Json fields = parse_json(Event{.body = std::move(body)}.to_json().text(), {.max_depth = JsonSyntax().max_depth + 1});
  for (const char* of_the_event : {"type", "time", "session_id"}) fields.erase(of_the_event);
  item.update(fields);
  return item;
}

/// Completes the output of a `shell_call`, `apply_patch_call` or `tool_search_call`.
Json built_in_output_item(Json reply, const ToolResult& result) try {
  const std::string type = reply["type"];
  const char* error = result.error ? result.error->what() : nullptr;
  if (type == "shell_call_output" && error != nullptr) {
    const Json entry = {{"stdout", ""}, {"stderr", error}, {"outcome", {{"type", "exit"}, {"exit_code", 1}}}};
    reply["output"] = Json::array({entry});
  } else if (type == "shell_call_output") {
    reply["output"] = field(result.value.parse(), "output");
  } else if (type == "apply_patch_call_output") {
    const Json report = error != nullptr ? Json{{"output", error}} : result.value.parse();
    reply["status"] = text_field(report, "status") == "completed" ? "completed" : "failed";
    reply["output"] = text_field(report, "output");
  } else {
    reply["execution"] = "client";
    reply["status"] = error != nullptr ? "incomplete" : "completed";
    reply["tools"] = error != nullptr ? Json::array() : result.value.parse();
  }
  return reply;
} catch (const std::invalid_argument& error) {
  return built_in_output_item(std::move(reply), ToolError(concat("the tool's result cannot be read: ", error.what())));
}

}  // namespace

std::string call_id_in(const Json& item) {
  std::string call_id(text_field(item, "call_id"));
  if (call_id.empty())
    throw ItemError(item_error::bad_item, concat("a ", text_field(item, "type"), " needs `call_id`, a string"));
  return call_id;
}

RequestContext context_in(const Json& item) {
  const Json& given = field(item, "context");
  RequestContext context{std::string(text_field(given, "caller_id")), field(given, "metadata"),
                         std::string(text_field(given, "traceparent"))};
  if ((!given.is_null() && !given.is_object()) || (!context.metadata.is_null() && !context.metadata.is_object()))
    throw ItemError(item_error::bad_item, "`context` and its `metadata` must be objects");
  if (context.caller_id.empty()) context.caller_id = text_field(item, "call_id");
  return context;
}

std::string with_id_prefix(std::string_view prefix, std::string_view id) {
  return concat(prefix, id.substr(id.find('_')));
}

Json caller_named(const std::string& call_id) { return {{"type", "program"}, {"caller_id", call_id}}; }

bool is_client_owned(const Tool& tool) {
  const auto* own_handler = std::get_if<ClientHandler>(&tool.handler);
  return own_handler != nullptr && !*own_handler;
}

bool is_mcp_tool(const Tool& tool) {
  return !is_client_owned(tool) && tool.spec.returns_mcp_result && tool.spec.name_space.starts_with("mcp__");
}

Json error_item(std::string_view code, std::string_view message, std::string_view about) {
  Json item = {{"type", "toolcell.error"}, {"code", code}, {"message", message}};
  if (!about.empty()) item["call_id"] = about;
  return item;
}

Json output_without_result(const Json& call) {
  const std::string_view type = text_field(call, "type");
  Json reply = {{"type", type == "tool_search_call" ? "tool_search_output" : concat(type, "_output")},
                {"call_id", field(call, "call_id")}};
  if (const Json& caller = field(call, "caller"); !caller.is_null()) reply["caller"] = caller;
  if (const Json& length = field(field(call, "action"), "max_output_length"); length.is_number()) {
    reply["max_output_length"] = length;
  }
  return reply;
}

Json output_item(Json reply, const Answer& answer) {
  const std::string_view type = text_field(reply, "type");
  if (answer.result && type != "function_call_output" && type != "custom_tool_call_output")
    return built_in_output_item(std::move(reply), *answer.result);
  reply["output"] = std::move(answer.to_model_output()["output"]);
  return reply;
}

Json declarations_of(const std::vector<ToolSpec>& specs) { return write_tool_list(specs, ToolFormat::responses); }

Json program_output_item(const std::string& call_id, const std::string& id, const Observation& end) {
  const bool completed = end.status == Status::completed;
  std::vector<std::string> texts;
  Json media = Json::array();
  for (const OutputItem& item : end.items) {
    if (item.kind == ItemKind::text) {
      texts.push_back(item.content);
    } else {
      media.push_back(to_input_part(item));
    }
  }
  if (!completed) {
    texts.push_back(end.status == Status::terminated ? "Script terminated" : script_error_text(end.error));
    if (!end.notes.empty()) texts.push_back(end.notes_text());
  }
  Json item = {{"type", "program_output"},
               {"id", id},
               {"call_id", call_id},
               {"status", completed ? "completed" : "incomplete"},
               {"result", join(texts, "\n")}};
  if (!media.empty()) item["media"] = std::move(media);
  return item;
}

Json client_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments) {
  const bool is_function = spec.kind == ToolKind::function;
  Json item = {{"type", is_function ? "function_call" : "custom_tool_call"},
               {"id", with_id_prefix(is_function ? "fc" : "ctc", call_id)},
               {"call_id", call_id}};
  if (!spec.name_space.empty()) item["namespace"] = spec.name_space;
  item["name"] = spec.name;
  if (is_function) {
    item["arguments"] = arguments.text();
    item["status"] = "in_progress";
  } else {
    item["input"] = arguments.parse();
  }
  return item;
}

Json approval_item(const std::string& call_id, const ApprovalRequested& request, const ToolSpec* mcp_tool) {
  if (mcp_tool == nullptr) return request_item(with_id_prefix("req", call_id), "approval", request);
  return {{"type", "mcp_approval_request"},
          {"id", with_id_prefix("mcpr", call_id)},
          {"server_label", server_label(*mcp_tool)},
          {"name", mcp_tool->name},
          {"arguments", request.arguments.text()}};
}

Json questions_item(const std::string& call_id, const QuestionsAsked& asked) {
  return request_item(with_id_prefix("ask", call_id), "questions", asked);
}

std::string request_id_of(const Json& item) { return item.at(item.contains("call_id") ? "call_id" : "id"); }

Json cancelled_item(const std::string& request_id) { return {{"type", "toolcell.cancelled"}, {"id", request_id}}; }

Json mcp_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments,
                   const ToolResult& result) {
  Json item = {{"type", "mcp_call"},
               {"id", with_id_prefix("mcp", call_id)},
               {"server_label", server_label(spec)},
               {"name", spec.name},
               {"arguments", arguments.empty() ? "{}" : arguments.text()},
               {"status", "failed"}};
  if (result.error) {
    item["error"] = mcp_call_error(*result.error);
  } else if (const Json value = result.value.parse(); field(value, "isError") == true) {
    item["error"] = {{"type", "mcp_tool_execution_error"}, {"content", field(value, "content")}};
  } else {
    item["status"] = "completed";
    item["output"] = mcp_text(value);
  }
  return item;
}

}  // namespace toolcell::responses
