#include "mcp_wire/headers.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/concat.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::string_view opening = "=?base64?";
constexpr std::string_view closing = "?=";

bool looks_encoded(std::string_view text) {
  return text.starts_with(opening) && text.substr(opening.size()).ends_with(closing);
}

}  // namespace

std::string encode_header_value(std::string_view text) {
  const bool printable = std::ranges::all_of(text, [](char each) { return each >= ' ' && each <= '~'; });
  if (printable && !text.starts_with(' ') && !text.ends_with(' ') && !looks_encoded(text)) return std::string(text);
  return concat(opening, to_base64(text), closing);
}

std::optional<std::string> decode_header_value(std::string_view value) {
  if (!looks_encoded(value)) return std::string(value);
  const std::string_view digits = value.substr(opening.size(), value.size() - opening.size() - closing.size());
  std::string bytes = from_base64(digits).bytes;
  // The decoder stops without a word at a stray character or missing padding.
  if (to_base64(bytes) != digits) return std::nullopt;
  return bytes;
}

}  // namespace toolcell::mcp
