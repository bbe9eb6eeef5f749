#include "items/shapes.hpp"

#include <algorithm>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"

namespace toolcell::responses {
namespace {

constexpr int json_rpc_internal_error = -32603;

bool is_parts(const Json& value) {
  return value.is_array() && !value.empty() && std::ranges::all_of(value, [](const Json& part) {
           const std::string_view type = text_field(part, "type");
           return type == "input_text" || type == "input_image" || type == "input_file" || type == "input_audio";
         });
}

/// The text of a `CallToolResult` that has nothing else, or its JSON.
std::string mcp_text(const Json& result) {
  std::vector<std::string_view> texts;
  for (const Json& block : elements_of(field(result, "content"))) {
    if (text_field(block, "type") != "text") return JsonText(result).release();
    texts.push_back(text_field(block, "text"));
  }
  const Json& structured = field(result, "structuredContent");
  return texts.empty() && !structured.is_null() ? JsonText(structured).release() : join(texts, "\n");
}

Json mcp_output(const Json& result) {
  const Json::array_t& blocks = elements_of(field(result, "content"));
  const auto is_image = [](const Json& block) { return text_field(block, "type") == "image"; };
  if (std::ranges::none_of(blocks, is_image)) return mcp_text(result);
  Json parts = Json::array();
  for (const Json& block : blocks) {
    if (is_image(block)) {
      const std::string url = concat("data:", text_field(block, "mimeType"), ";base64,", text_field(block, "data"));
      parts.push_back({{"type", "input_image"}, {"image_url", url}, {"detail", "high"}});
    } else {
      const Json& text = field(block, "text");
      parts.push_back({{"type", "input_text"}, {"text", text.is_string() ? text : Json(JsonText(block).release())}});
    }
  }
  return parts;
}

Json function_output(const ToolResult& result, bool as_json) {
  if (result.error) return as_json ? JsonText(Json{{"error", result.error->what()}}).release() : result.error->what();
  Json value = result.value.parse();
  if (result.mcp) return mcp_output(value);
  if (text_field(value, "image_url").starts_with("data:image/") && value.contains("detail") && value.size() == 2) {
    value["type"] = "input_image";
    return Json::array({std::move(value)});
  }
  if (!as_json && (value.is_string() || is_parts(value))) return value;
  return JsonText(value).release();
}

std::string server_label(const ToolSpec& spec) { return spec.name_space.substr(std::string_view("mcp__").size()); }

Json mcp_error(const ToolError& error) {
  return {{"type", error.code() == "mcp_http_error" ? "http_error" : "mcp_protocol_error"},
          {"code", error.number() != 0 ? error.number() : json_rpc_internal_error},
          {"message", error.what()}};
}

Json request_item(std::string id, const char* kind, const Event& event) {
  Json item = {{"type", "toolcell.request"}, {"id", std::move(id)}, {"kind", kind}};
  Json fields = parse_json(event.to_json().text(), {.max_depth = JsonSyntax().max_depth + 1});
  for (const char* of_the_event :
       {"type", "time", "session_id", "cell_id", "call_id", "caller_id", "metadata", "traceparent"})
    fields.erase(of_the_event);
  item.update(fields);
  return item;
}

ToolError read_error(const Json& error) {
  const std::string_view message = error.is_string() ? text_of(error) : text_field(error, "message");
  const std::string_view code = text_field(error, "code");
  return ToolError(message.empty() ? JsonText(error).release() : std::string(message),
                   code.empty() ? "tool_failed" : std::string(code));
}

Reply::Answers read_answers(const Json& answers) {
  Reply::Answers read;
  for (const auto& [id, given] : members_of(answers)) {
    for (const Json& answer : given.is_array() ? given : Json::array({given})) {
      if (!answer.is_string()) throw ItemError("bad_item", "`answers` must map each id to a string or to strings");
      read[id].push_back(answer);
    }
  }
  return read;
}

}  // namespace

std::string sibling_id(std::string_view prefix, std::string_view id) { return concat(prefix, id.substr(id.find('_'))); }

Json caller_named(const std::string& call_id) { return {{"type", "program"}, {"caller_id", call_id}}; }

std::string tool_key(std::string_view name_space, std::string_view name) {
  return script_name(qualified_name(name_space == "functions" ? "" : name_space, name));
}

Json error_item(const ItemError& error, std::string_view about) {
  Json item = {{"type", "toolcell.error"}, {"code", error.code()}, {"message", error.what()}};
  if (!about.empty()) item["call_id"] = about;
  return item;
}

Json output_frame(const Json& call) {
  const std::string_view type = text_field(call, "type");
  Json frame = {{"type", type == "tool_search_call" ? "tool_search_output" : concat(type, "_output")},
                {"call_id", field(call, "call_id")}};
  if (const Json& caller = field(call, "caller"); !caller.is_null()) frame["caller"] = caller;
  if (const Json& length = field(field(call, "action"), "max_output_length"); length.is_number()) {
    frame["max_output_length"] = length;
  }
  return frame;
}

Json output_item(Json frame, const ToolResult& result, bool as_json) try {
  const std::string type = frame["type"];
  const char* error = result.error ? result.error->what() : nullptr;
  if (type == "shell_call_output" && error != nullptr) {
    const Json entry = {{"stdout", ""}, {"stderr", error}, {"outcome", {{"type", "exit"}, {"exit_code", 1}}}};
    frame["output"] = Json::array({entry});
  } else if (type == "shell_call_output") {
    frame["output"] = field(result.value.parse(), "output");
  } else if (type == "apply_patch_call_output") {
    const Json report = error != nullptr ? Json{{"output", error}} : result.value.parse();
    frame["status"] = text_field(report, "status") == "completed" ? "completed" : "failed";
    frame["output"] = text_field(report, "output");
  } else if (type == "tool_search_output") {
    frame["execution"] = "client";
    frame["status"] = error != nullptr ? "incomplete" : "completed";
    frame["tools"] = error != nullptr ? Json::array() : result.value.parse();
  } else {
    frame["output"] = function_output(result, as_json);
  }
  return frame;
} catch (const std::invalid_argument& error) {
  return output_item(std::move(frame), ToolError(concat("the tool's result cannot be read: ", error.what())), as_json);
}

Json declarations_of(const std::vector<ToolSpec>& specs) {
  Json list = write_tool_list(specs, ToolFormat::responses);
  for (Json& entry : list) {
    // The API's types demand the field, though it may be null.
    if (entry["type"] == "function") entry.emplace("strict", nullptr);
  }
  return list;
}

Json program_output_item(const std::string& call_id, const std::string& id, const Observation& end) {
  const bool completed = end.status == Status::completed;
  std::vector<std::string> texts;
  Observation media;
  for (const OutputItem& item : end.items) {
    if (item.kind == ItemKind::text) {
      texts.push_back(item.content);
    } else {
      media.items.push_back(item);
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
  if (!media.items.empty()) {
    // The first part is the header that an `exec` would have.
    item["media"] = media.to_model_output();
    item["media"].erase(0);
  }
  return item;
}

Json client_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments) {
  const bool is_function = spec.kind == ToolKind::function;
  Json item = {{"type", is_function ? "function_call" : "custom_tool_call"},
               {"id", sibling_id(is_function ? "fc" : "ctc", call_id)},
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

Json approval_item(const std::string& call_id, const Event& request, const ToolSpec* mcp_tool) {
  if (mcp_tool == nullptr) return request_item(sibling_id("req", call_id), "approval", request);
  return {{"type", "mcp_approval_request"},
          {"id", sibling_id("mcpr", call_id)},
          {"server_label", server_label(*mcp_tool)},
          {"name", mcp_tool->name},
          {"arguments", std::get<ApprovalRequested>(request.body).arguments.text()}};
}

Json questions_item(const std::string& call_id, const Event& asked) {
  return request_item(sibling_id("ask", call_id), "questions", asked);
}

Json mcp_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments,
                   const ToolResult& result) {
  Json item = {{"type", "mcp_call"},
               {"id", sibling_id("mcp", call_id)},
               {"server_label", server_label(spec)},
               {"name", spec.name},
               {"arguments", arguments.empty() ? "{}" : arguments.text()},
               {"status", "failed"}};
  if (result.error) {
    item["error"] = mcp_error(*result.error);
  } else if (const Json value = result.value.parse(); field(value, "isError") == true) {
    item["error"] = {{"type", "mcp_tool_execution_error"}, {"content", field(value, "content")}};
  } else {
    item["status"] = "completed";
    item["output"] = mcp_text(value);
  }
  return item;
}

bool is_reply(std::string_view type) {
  return type == "function_call_output" || type == "custom_tool_call_output" || type == "mcp_approval_response" ||
         type == "toolcell.response";
}

Reply read_reply(Json item) {
  const std::string type = item["type"];
  const bool is_output = type.ends_with("_output");
  const char* id_field = type == "mcp_approval_response" ? "approval_request_id" : "id";
  if (is_output) id_field = "call_id";
  std::string id(text_field(item, id_field));
  if (id.empty()) throw ItemError("bad_item", concat("a ", type, " needs `", id_field, "`, a string"));

  if (const Json& error = field(item, "error"); !error.is_null() && error != false) return {id, read_error(error)};
  if (is_output && item.contains("output")) return {id, std::move(item["output"])};
  if (is_output) throw ItemError("bad_item", concat("a ", type, " needs `output` or `error`"));
  if (const Json& answers = field(item, "answers"); answers.is_object()) return {id, read_answers(answers)};
  const Json& approve = field(item, "approve");
  if (!approve.is_boolean()) throw ItemError("bad_item", concat("a ", type, " needs `approve`, true or false"));
  return {id, Approval{approve, std::string(text_field(item, "reason")), field(item, "remember") == true}};
}

ToolResult result_of_output(const Json& output, const ToolSpec& spec) {
  if (spec.returns_mcp_result) {
    const Json block = {{"type", "text"}, {"text", output}};
    ToolResult result = output.is_string() ? Json{{"content", Json::array({block})}} : output;
    result.mcp = true;
    return result;
  }
  // The dispatcher and the cell each refuse a text that is not JSON. The space keeps an empty one from meaning null.
  if (output.is_string() && !spec.output_schema.is_null()) return JsonText::adopt(concat(text_of(output), ' '));
  return output;
}

}  // namespace toolcell::responses
