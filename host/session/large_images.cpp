#include "session/large_images.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "session/model_output.hpp"
#include "session/provider_items.hpp"

namespace toolcell::dispatch {
namespace {

/// An answer does not know its provider yet, so this is the smallest of their limits.
constexpr std::size_t max_url_bytes = max_anthropic_image_url_bytes;

bool is_large_image(const OutputItem& item) {
  return item.kind == ItemKind::image && item.content.size() > max_url_bytes;
}

/// `block` may be an MCP image block, an `input_image` part or the result of `view_image`. Returns whether it changed.
bool shrink_block(Json& block, const ImageShrinker& shrink) {
  const bool is_mcp = text_field(block, "type") == "image";
  const std::string url = is_mcp ? concat("data:", text_field(block, "mimeType"), ";base64,", text_field(block, "data"))
                                 : std::string(text_field(block, "image_url"));
  const std::optional<std::string> smaller = url.size() > max_url_bytes ? shrink(url, max_url_bytes) : std::nullopt;
  if (!smaller) return false;
  if (is_mcp) {
    block["mimeType"] = media_type_of(*smaller);
    block["data"] = base64_of(*smaller);
  } else {
    block["image_url"] = *smaller;
  }
  return true;
}

}  // namespace

bool may_have_large_images(const Answer& answer) {
  if (answer.observation) return std::ranges::any_of(answer.observation->items, is_large_image);
  return answer.result && answer.result->value.text().size() > max_url_bytes;
}

void shrink_large_images(Answer& answer, const ImageShrinker& shrink) {
  if (answer.observation) {
    for (OutputItem& item : answer.observation->items) {
      if (!is_large_image(item)) continue;
      if (std::optional<std::string> smaller = shrink(item.content, max_url_bytes)) item.content = std::move(*smaller);
    }
  }
  if (!answer.result) return;
  Json value = value_or_null(answer.result->value);
  bool changed = shrink_block(value, shrink);
  if (Json& list = answer.result->mcp && value.contains("content") ? value["content"] : value; list.is_array()) {
    for (Json& block : list) changed = shrink_block(block, shrink) || changed;
  }
  if (changed) answer.result->value = value;
}

}  // namespace toolcell::dispatch
