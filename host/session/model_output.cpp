// An answer in the form of each provider.

#include "session/model_output.hpp"

#include <algorithm>
#include <stdexcept>

#include <toolcell/answer.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/tokens.hpp"
#include "session/provider_items.hpp"

namespace toolcell {
namespace dispatch {

bool is_input_parts(const Json& value) {
  return value.is_array() && !value.empty() && std::ranges::all_of(value, [](const Json& part) {
           const std::string_view type = text_field(part, "type");
           return type == "input_text" || type == "input_image" || type == "input_file" || type == "input_audio";
         });
}

Json value_or_null(const JsonText& text) {
  try {
    return text.parse();
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

}  // namespace dispatch
namespace {

/// For Chat Completions and Anthropic.
OutputItem accepted_without_audio(OutputItem item, std::size_t max_image_url_bytes) {
  if (item.kind == ItemKind::audio) return left_out(item, "this API takes no audio from a tool");
  return accepted_by_provider(std::move(item), max_image_url_bytes);
}

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

/// The value of a direct call that succeeded and has no note, or null.
Json plain_value(const Answer& answer) {
  const std::optional<ToolResult>& result = answer.result;
  return result && !result->error && result->note.empty() ? dispatch::value_or_null(result->value) : Json();
}

/// A tool's own part, which is replaced only if the API would refuse it.
Json accepted_part(Json part) {
  const bool is_image = text_field(part, "image_url").starts_with("data:");
  const char* const member = is_image ? "image_url" : "text";
  if (!field(part, member).is_string()) return part;
  OutputItem item = accepted_by_provider({is_image ? ItemKind::image : ItemKind::text, part[member]});
  if (is_image && item.kind == ItemKind::text) return to_input_part(item);
  part[member] = std::move(item.content);
  return part;
}

/// The API refuses a string that is not JSON from a tool that declares an output schema, and a cut would make it so.
std::string accepted_string(std::string text, bool is_json) {
  if (!is_json || text.size() <= max_provider_text_bytes)
    return accepted_by_provider({.content = std::move(text)}).content;
  // Escaping JSON text again at most doubles it.
  return JsonText(Json{{"truncated", cut_middle(text, tokens_in(max_provider_text_bytes / 2 - 256))}}).release();
}

Json responses_content(const Answer& answer) {
  // These may have files, which an OutputItem cannot hold.
  if (Json parts = answer.is_json ? Json() : plain_value(answer); dispatch::is_input_parts(parts)) {
    for (Json& part : parts) part = accepted_part(std::move(part));
    return parts;
  }
  std::vector<OutputItem> items = answer.to_model_items();
  if (items.size() == 1 && items.front().kind == ItemKind::text)
    return accepted_string(std::move(items.front().content), answer.is_json);
  Json parts = Json::array();
  for (OutputItem& item : items) parts.push_back(to_input_part(accepted_by_provider(std::move(item))));
  return parts;
}

Json responses_output(const Answer& answer) {
  Json item = {{"type", answer.kind == ToolKind::function ? "function_call_output" : "custom_tool_call_output"},
               {"call_id", answer.caller_id},
               {"output", nullptr}};
  item["output"] = responses_content(answer);
  return item;
}

Json chat_output(const Answer& answer) {
  std::string text;
  const auto add_line = [&](std::string_view line) {
    if (!text.empty() && !text.ends_with('\n')) text += '\n';
    text += line;
  };
  Json images = Json::array({text_block(concat("The images of tool call ", answer.caller_id, ':'))});
  for (OutputItem& given : answer.to_model_items()) {
    const OutputItem item = accepted_without_audio(std::move(given), max_openai_image_url_bytes);
    if (item.kind == ItemKind::text) {
      add_line(item.content);
      continue;
    }
    add_line(concat("[Image ", images.size(), " follows in a user message.]"));
    const ImageDetail detail = item.detail == ImageDetail::original ? ImageDetail::high : item.detail;
    images.push_back({{"type", "image_url"}, {"image_url", {{"url", item.content}, {"detail", to_string(detail)}}}});
  }
  Json messages = Json::array();
  messages.push_back(
      {{"role", "tool"}, {"tool_call_id", answer.caller_id}, {"content", accepted_string(std::move(text), false)}});
  if (images.size() > 1) messages.push_back({{"role", "user"}, {"content", std::move(images)}});
  return messages;
}

Json anthropic_block(const OutputItem& given) {
  const OutputItem item = accepted_without_audio(given, max_anthropic_image_url_bytes);
  if (item.kind == ItemKind::text) return text_block(item.content);
  return {
      {"type", "image"},
      {"source", {{"type", "base64"}, {"media_type", media_type_of(item.content)}, {"data", base64_of(item.content)}}}};
}

Json anthropic_output(const Answer& answer) {
  Json content = Json::array();
  for (const OutputItem& item : answer.to_model_items()) {
    // The API refuses a text block that is only white space.
    if (item.content.find_first_not_of(" \t\r\n") != std::string::npos) content.push_back(anthropic_block(item));
  }
  return {{"type", "tool_result"},
          {"tool_use_id", answer.caller_id},
          {"is_error", answer.is_error()},
          {"content", std::move(content)}};
}

/// An MCP client passes an image on to its provider, so the same types are left out.
Json mcp_block(const OutputItem& given) {
  const OutputItem item = given.kind == ItemKind::image ? accepted_by_provider(given) : with_clean_url(given);
  if (item.kind == ItemKind::text) return text_block(item.content);
  return {{"type", item.kind == ItemKind::image ? "image" : "audio"},
          {"mimeType", media_type_of(item.content)},
          {"data", base64_of(item.content)}};
}

Json mcp_output(const Answer& answer) {
  Json value = plain_value(answer);
  if (answer.result && answer.result->mcp && value.is_object()) return value;
  Json result = {{"content", Json::array()}, {"isError", answer.is_error()}};
  // Growing copies the members, so room is made for those that a server adds before the content goes in.
  result.get_ref<Json::object_t&>().reserve(6);
  for (const OutputItem& item : answer.to_model_items()) result["content"].push_back(mcp_block(item));
  if (answer.is_json && value.is_object()) result["structuredContent"] = std::move(value);
  return result;
}

}  // namespace

Json Answer::to_model_output(ToolFormat format) const {
  switch (format) {
    case ToolFormat::chat:
      return chat_output(*this);
    case ToolFormat::anthropic:
      return anthropic_output(*this);
    case ToolFormat::mcp:
      return mcp_output(*this);
    case ToolFormat::responses:
      break;
  }
  return responses_output(*this);
}

}  // namespace toolcell
