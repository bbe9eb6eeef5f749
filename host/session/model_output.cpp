// An answer in the form of each provider. One block that a provider refuses costs the whole request, and every later
// one in that conversation, so media are checked here.

#include "session/model_output.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <toolcell/answer.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"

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

struct Media {
  std::string_view type{};
  std::string base64{};
};

bool is_base64_digit(char each) {
  return (each >= 'A' && each <= 'Z') || (each >= 'a' && each <= 'z') || (each >= '0' && each <= '9') || each == '+' ||
         each == '/';
}

/// A script can put anything after `data:`. This gives its Base64 without white space and with its padding, or nothing.
std::optional<Media> media_in(std::string_view url) {
  const std::size_t comma = url.find(',');
  const std::string_view head = url.substr(0, comma);
  if (comma == std::string_view::npos || !head.ends_with(";base64")) return std::nullopt;
  std::string digits(url.substr(comma + 1));
  std::erase_if(digits, [](char each) { return each == ' ' || each == '\t' || each == '\r' || each == '\n'; });
  digits.erase(digits.find_last_not_of('=') + 1);
  if (digits.empty() || digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_base64_digit)) return std::nullopt;
  digits.append((4 - digits.size() % 4) % 4, '=');
  const std::string_view type = head.substr(head.find(':') + 1);
  return Media{type.substr(0, type.find(';')), std::move(digits)};
}

const char* name_of(ItemKind kind) { return kind == ItemKind::image ? "image" : "audio"; }

std::string left_out(const OutputItem& item, std::string_view why) {
  return concat("[toolcell] The ", name_of(item.kind), " here was left out: ", why, '.');
}

/// An image that Chat Completions and Anthropic take, or else the text that stands in its place.
std::variant<Media, std::string> common_image(const OutputItem& item) {
  constexpr std::array types = {"image/png", "image/jpeg", "image/gif", "image/webp"};
  if (item.kind == ItemKind::audio) return left_out(item, "this API takes no audio from a tool");
  std::optional<Media> media = media_in(item.content);
  if (!media) return left_out(item, "its URL is not Base64");
  if (std::ranges::count(types, media->type) == 0) return left_out(item, "it is not PNG, JPEG, GIF or WebP");
  return std::move(*media);
}

Json text_block(std::string_view text) { return {{"type", "text"}, {"text", text}}; }

/// The value of a direct call that succeeded and has no note, or null.
Json plain_value(const Answer& answer) {
  const std::optional<ToolResult>& result = answer.result;
  return result && !result->error && result->note.empty() ? dispatch::value_or_null(result->value) : Json();
}

Json responses_content(const Answer& answer) {
  if (answer.observation) return answer.observation->to_model_output();
  // These may have files, which an OutputItem cannot hold.
  if (Json parts = answer.is_json ? Json() : plain_value(answer); dispatch::is_input_parts(parts)) return parts;
  std::vector<OutputItem> items = answer.to_model_items();
  if (items.size() == 1 && items.front().kind == ItemKind::text) return std::move(items.front().content);
  Json parts = Json::array();
  for (const OutputItem& item : items) parts.push_back(to_input_part(item));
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
  for (const OutputItem& item : answer.to_model_items()) {
    const auto image = item.kind == ItemKind::text ? item.content : common_image(item);
    if (const auto* media = std::get_if<Media>(&image)) {
      add_line(concat("[Image ", images.size(), " follows in a user message.]"));
      const ImageDetail detail = item.detail == ImageDetail::original ? ImageDetail::high : item.detail;
      const Json url = {{"url", concat("data:", media->type, ";base64,", media->base64)},
                        {"detail", to_string(detail)}};
      images.push_back({{"type", "image_url"}, {"image_url", url}});
    } else {
      add_line(std::get<std::string>(image));
    }
  }
  Json messages = Json::array();
  messages.push_back({{"role", "tool"}, {"tool_call_id", answer.caller_id}, {"content", std::move(text)}});
  if (images.size() > 1) messages.push_back({{"role", "user"}, {"content", std::move(images)}});
  return messages;
}

Json anthropic_block(const OutputItem& item) {
  if (item.kind == ItemKind::text) return text_block(item.content);
  auto image = common_image(item);
  auto* media = std::get_if<Media>(&image);
  if (media == nullptr) return text_block(std::get<std::string>(image));
  return {{"type", "image"},
          {"source", {{"type", "base64"}, {"media_type", media->type}, {"data", std::move(media->base64)}}}};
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

Json mcp_block(const OutputItem& item) {
  if (item.kind == ItemKind::text) return text_block(item.content);
  std::optional<Media> media = media_in(item.content);
  if (!media) return text_block(left_out(item, "its URL is not Base64"));
  return {{"type", name_of(item.kind)}, {"mimeType", media->type}, {"data", std::move(media->base64)}};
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
