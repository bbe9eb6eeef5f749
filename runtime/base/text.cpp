#include "base/text.hpp"

#include <algorithm>
#include <charconv>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace {

constexpr std::string_view blanks = " \t\r\n\f\v";

}  // namespace

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), to_lower);
  return text;
}

std::string_view trimmed_end(std::string_view text) { return text.substr(0, text.find_last_not_of(blanks) + 1); }

std::string_view trimmed(std::string_view text) {
  return trimmed_end(text.substr(std::min(text.find_first_not_of(blanks), text.size())));
}

std::string abridged(std::string_view text, std::size_t max_bytes) {
  return concat(utf8_head(text, max_bytes), text.size() > max_bytes ? "…" : "");
}

std::size_t count_characters(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_utf8_continuation));
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view hex = text.substr(i + 1, 2);
    unsigned char byte = 0;
    const bool escape =
        text[i] == '%' && hex.size() == 2 && std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end();
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

bool has_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_alphanumeric(text[at - 1])) && (end == text.size() || !is_alphanumeric(text[end]))) return true;
  }
  return false;
}

bool is_in(std::string_view list, std::string_view word) {
  return word.find(' ') == std::string_view::npos && list.find(concat(' ', word, ' ')) != std::string_view::npos;
}

}  // namespace toolcell
