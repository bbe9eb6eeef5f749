// What a model is to read of an answer. model_output.cpp writes that in each provider's form.

#include <algorithm>
#include <stdexcept>

#include <toolcell/answer.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/utf8.hpp"
#include "session/model_output.hpp"

namespace toolcell {
namespace {

OutputItem json_item(const Json& value) { return {.content = JsonText(value).release()}; }

OutputItem error_item(std::string_view message, bool as_json) {
  return as_json ? json_item({{"error", message}}) : OutputItem{.content = repair_utf8(std::string(message))};
}

OutputItem image_item(const Json& image) {
  OutputItem item{ItemKind::image, std::string(text_field(image, "image_url"))};
  for (const ImageDetail detail : {ImageDetail::automatic, ImageDetail::low, ImageDetail::original}) {
    if (text_field(image, "detail") == to_string(detail)) item.detail = detail;
  }
  return item;
}

OutputItem item_of_part(const Json& part) {
  const std::string_view type = text_field(part, "type");
  if (type == "input_text") return {.content = std::string(text_field(part, "text"))};
  if (type == "input_image" && field(part, "image_url").is_string()) return image_item(part);
  if (const Json& url = field(part, "audio_url"); url.is_string()) return {ItemKind::audio, url};
  return json_item(part);
}

OutputItem item_of_mcp_block(const Json& block) {
  if (text_field(block, "type") == "image")
    return {ItemKind::image, concat("data:", text_field(block, "mimeType"), ";base64,", text_field(block, "data"))};
  const Json& text = field(block, "text");
  return text.is_string() ? OutputItem{.content = text} : json_item(block);
}

std::vector<OutputItem> items_of(const Json& list, OutputItem (*item_of)(const Json&)) {
  std::vector<OutputItem> items;
  std::ranges::transform(elements_of(list), std::back_inserter(items), item_of);
  return items;
}

/// The text of a `CallToolResult` that has nothing else, or its JSON.
OutputItem mcp_text(const Json& result) {
  std::vector<std::string_view> texts;
  for (const Json& block : elements_of(field(result, "content"))) {
    if (text_field(block, "type") != "text") return json_item(result);
    texts.push_back(text_field(block, "text"));
  }
  const Json& structured = field(result, "structuredContent");
  return texts.empty() && !structured.is_null() ? json_item(structured) : OutputItem{.content = join(texts, "\n")};
}

std::vector<OutputItem> items_of_mcp_result(const Json& result, bool as_json) {
  const Json& content = field(result, "content");
  const auto is_image = [](const Json& block) { return text_field(block, "type") == "image"; };
  if (std::ranges::any_of(elements_of(content), is_image)) return items_of(content, item_of_mcp_block);
  if (!as_json) return {mcp_text(result)};
  // The output schema that the model was given describes `structuredContent`.
  if (field(result, "isError") == true) return {error_item(mcp_text(result).content, true)};
  const Json& structured = field(result, "structuredContent");
  return {json_item(structured.is_null() ? Json(mcp_text(result).content) : structured)};
}

/// As `view_image` returns it.
bool is_image_result(const Json& value) {
  return text_field(value, "image_url").starts_with("data:image/") && value.contains("detail") && value.size() == 2;
}

std::vector<OutputItem> items_of_result(const ToolResult& result, bool as_json) {
  if (result.error) return {error_item(result.error->what(), as_json)};
  const Json value = result.value.parse();
  if (result.mcp) return items_of_mcp_result(value, as_json);
  if (is_image_result(value)) return {image_item(value)};
  if (!as_json && value.is_string()) return {{.content = value}};
  if (!as_json && dispatch::is_input_parts(value)) return items_of(value, item_of_part);
  return {json_item(value)};
}

}  // namespace

bool Answer::is_error() const {
  if (observation) return observation->status == Status::failed || observation->status == Status::refused;
  if (!result || result->error) return true;
  return result->mcp && field(dispatch::value_or_null(result->value), "isError") == true;
}

std::vector<OutputItem> Answer::to_model_items() const {
  if (observation) return observation->to_model_items();
  if (!result) return {};
  try {
    std::vector<OutputItem> items = items_of_result(*result, is_json);
    if (!result->note.empty()) items.push_back({.content = Observation{.notes = {result->note}}.notes_text()});
    return items;
  } catch (const std::invalid_argument& error) {
    return {error_item(concat("the tool's result cannot be read: ", error.what()), is_json)};
  }
}

}  // namespace toolcell
