#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace toolcell::catalog {

// Unlike <cctype>, these ignore the harness's locale, which must not change a prompt.
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alphanumeric(char c) { return is_upper(c) || is_lower(c) || (c >= '0' && c <= '9'); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }

std::string_view trimmed(std::string_view text);

std::string replaced(std::string_view text, std::string_view from, std::string_view to);

std::string percent_decoded(std::string_view text);

/// The lines of `text` that are not blank, trimmed. A line ends wherever JavaScript would end a `//` comment.
std::vector<std::string> lines_of(std::string_view text);

/// `text`, or its first `max_bytes` and an ellipsis.
std::string abridged(std::string_view text, std::size_t max_bytes);

/// `markdown` as trimmed UTF-8, with any code block that it leaves open closed, so that it cannot swallow what follows.
std::string closed_markdown(std::string_view markdown);

}  // namespace toolcell::catalog
