#include "session/provider_items.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/base64.hpp"
#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"

namespace toolcell {
namespace {

struct ImageSignature {
  std::string_view type;
  std::size_t offset;
  std::string_view bytes;
};

constexpr std::array image_signatures{ImageSignature{"image/png", 0, "\x89PNG"},
                                      ImageSignature{"image/jpeg", 0, "\xFF\xD8\xFF"},
                                      ImageSignature{"image/gif", 0, "GIF8"}, ImageSignature{"image/webp", 8, "WEBP"}};
/// These hold the twelve bytes that any signature needs.
constexpr std::size_t signature_digits = 16;

/// Empty unless providers read it. What is too short to have a signature goes by its label.
std::string_view image_type_of(std::string_view url) {
  const std::string_view digits = base64_of(url).substr(0, signature_digits);
  const std::string start = from_base64(digits).bytes;
  for (const auto& [type, offset, bytes] : image_signatures) {
    const bool matches =
        digits.size() < signature_digits ? media_type_of(url) == type : start.find(bytes, offset) == offset;
    if (matches) return type;
  }
  return {};
}

}  // namespace

OutputItem left_out(const OutputItem& item, std::string_view why) {
  return {.content = concat("[toolcell] The ", item.kind == ItemKind::image ? "image" : "audio",
                            " here was left out: ", why, '.')};
}

OutputItem with_clean_url(OutputItem item) {
  if (item.kind == ItemKind::text) return item;
  const std::string_view url = item.content;
  const std::size_t comma = url.find(',');
  const bool is_labelled = comma != std::string_view::npos && url.substr(0, comma).ends_with(";base64");
  std::string digits(is_labelled ? base64_of(url) : "");
  std::erase_if(digits, [](char each) { return each == ' ' || each == '\t' || each == '\r' || each == '\n'; });
  digits.erase(digits.find_last_not_of('=') + 1);
  const auto is_digit = [](char each) { return is_alphanumeric(each) || each == '+' || each == '/'; };
  if (digits.empty() || digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_digit))
    return left_out(item, "its URL is not Base64");
  digits.append((4 - digits.size() % 4) % 4, '=');
  item.content = concat("data:", media_type_of(url), ";base64,", digits);
  return item;
}

OutputItem accepted_by_provider(OutputItem item, std::size_t max_image_url_bytes) {
  item = with_clean_url(std::move(item));
  // The margin is for the marker that a cut leaves.
  if (item.kind == ItemKind::text && item.content.size() > max_provider_text_bytes)
    item.content = cut_middle(item.content, tokens_in(max_provider_text_bytes - 256));
  if (item.kind != ItemKind::image) return item;

  const std::string_view type = image_type_of(item.content);
  if (type.empty()) return left_out(item, "it is not PNG, JPEG, GIF or WebP");
  if (type != media_type_of(item.content)) item.content = concat("data:", type, ";base64,", base64_of(item.content));
  if (item.content.size() > max_image_url_bytes)
    return left_out(item, concat("its URL is over the ", max_image_url_bytes, " bytes that this API takes"));
  return item;
}

std::string_view media_type_of(std::string_view url) {
  url.remove_prefix(url.find(':') + 1);
  return url.substr(0, url.find(';'));
}

std::string_view base64_of(std::string_view url) { return url.substr(url.find(',') + 1); }

}  // namespace toolcell
