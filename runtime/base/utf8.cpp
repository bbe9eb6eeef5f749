#include "base/utf8.hpp"

#include <utf8.h>

namespace toolcell {

bool is_valid_utf8(std::string_view bytes) { return utf8::is_valid(bytes); }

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
