#include "base/tokens.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/utf8.hpp"

namespace toolcell {
namespace {

/// A final newline does not start another line.
std::size_t count_lines(std::string_view text) {
  const auto newlines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  return text.empty() || text.ends_with('\n') ? newlines : newlines + 1;
}

/// What stands in for the middle of a text of `bytes` that is cut to `tokens`.
std::string truncation_marker(std::size_t bytes, std::size_t tokens) {
  return concat("…", tokens_in(bytes - bytes_in(tokens)), " tokens truncated…");
}

}  // namespace

std::string cut_middle(std::string_view text, std::size_t tokens) {
  if (text.size() <= bytes_in(tokens)) return std::string(text);
  const std::size_t half = bytes_in(tokens) / 2;
  return concat(utf8_head(text, half), truncation_marker(text.size(), tokens), utf8_tail(text, half));
}

std::string truncation_warning(std::size_t original_tokens, std::string_view detail) {
  return concat("Warning: truncated output (original token count: ", original_tokens, ")\n", detail, "\n\n");
}

std::string total_lines(std::string_view text) { return concat("Total output lines: ", count_lines(text)); }

}  // namespace toolcell
