#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace toolcell {

// Unlike <cctype>, these ignore the harness's locale, which must not change a prompt or a protocol.
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alphanumeric(char c) { return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9'); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
std::string lower_case(std::string text);

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::string_view without_bom(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

/// Without ASCII white space at its end, or at either end.
std::string_view trimmed_end(std::string_view text);
std::string_view trimmed(std::string_view text);

/// `text`, or its first `max_bytes` and an ellipsis.
std::string abridged(std::string_view text, std::size_t max_bytes);

/// Counts the code points of UTF-8.
std::size_t count_characters(std::string_view text);

/// A `%` that starts no escape stays.
std::string percent_decoded(std::string_view text);

/// Whether `text` has `word` with no letter or digit next to it.
bool has_word(std::string_view text, std::string_view word);

/// Whether `word` is in `list`, which has a space before and after each of its words.
bool is_in(std::string_view list, std::string_view word);

}  // namespace toolcell
