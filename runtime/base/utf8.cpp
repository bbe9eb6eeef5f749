#include "base/utf8.hpp"

#include <cstdint>
#include <cstring>

#include <utf8.h>

namespace toolcell {
namespace {

/// Nearly all text is ASCII, which can be passed over twenty times as fast as it is decoded.
std::string_view without_leading_ascii(std::string_view bytes) {
  constexpr std::uint64_t high_bits = 0x8080'8080'8080'8080;
  for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if ((word & high_bits) != 0) break;
  }
  return bytes;
}

}  // namespace

bool is_valid_utf8(std::string_view bytes) { return utf8::is_valid(without_leading_ascii(bytes)); }

std::string repair_utf8(std::string bytes) {
  if (is_valid_utf8(bytes)) return bytes;
  return utf8::replace_invalid(bytes);
}

std::string_view utf8_head(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && is_utf8_continuation(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

std::string_view utf8_tail(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  text.remove_prefix(text.size() - max_bytes);
  while (!text.empty() && is_utf8_continuation(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace toolcell
