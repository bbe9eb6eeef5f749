#pragma once

// The token arithmetic and truncation markers that models are trained on, for cells and commands alike.

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

namespace toolcell {

/// A token is taken to be four bytes.
constexpr std::size_t tokens_in(std::size_t bytes) { return bytes / 4 + (bytes % 4 == 0 ? 0 : 1); }

/// The bytes that a budget stands for, without overflowing.
constexpr std::size_t bytes_in(std::size_t tokens) {
  constexpr auto most = std::numeric_limits<std::size_t>::max();
  return tokens > most / 4 ? most : tokens * 4;
}

/// Keeps half of `tokens` from each end of `text`, in whole characters. Text that fits is returned as it is.
std::string cut_middle(std::string_view text, std::size_t tokens);

/// The heading of a cut text. Its second line is `detail`, which is usually total_lines().
std::string truncation_warning(std::size_t original_tokens, std::string_view detail);
std::string total_lines(std::string_view text);

}  // namespace toolcell
