#include "patch/nearest_lines.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::patch {
namespace {

constexpr std::size_t lines_around = 4;
constexpr std::size_t max_line_bytes = 240;

/// The bytes that two lines share at their starts and ends.
std::size_t likeness(std::string_view a, std::string_view b) {
  const auto head = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  a.remove_prefix(head);
  b.remove_prefix(head);
  const auto tail = std::ranges::mismatch(std::views::reverse(a), std::views::reverse(b)).in1 - a.rbegin();
  return head + static_cast<std::size_t>(tail);
}

/// Each line of the file votes for where the block would start: in full if it is one of the block's lines, and in
/// part if it resembles the longest. Votes go by length, so that braces and blank lines count for little.
std::optional<std::size_t> likeliest_start(const Lines& file, const Block& block, std::size_t cursor) {
  std::unordered_map<std::string_view, std::size_t> offsets;
  for (std::size_t i = 0; i < block.size(); ++i) offsets.try_emplace(trim(block[i]), i);
  const auto longest = trim(std::ranges::max(block, {}, [](auto line) { return trim(line).size(); }));
  const auto longest_offset = offsets[longest];

  std::vector<std::uint32_t> votes(file.size());
  for (std::size_t line = 0; line < file.size(); ++line) {
    const auto text = trim(file[line]);
    const auto same = offsets.find(text);
    const auto offset = same == offsets.end() ? longest_offset : same->second;
    const auto weight = same == offsets.end() ? likeness(text, longest) : 2 * text.size();
    votes[line - std::min(line, offset)] += static_cast<std::uint32_t>(weight);
  }
  const auto best = std::ranges::max_element(votes);
  if (best == votes.end() || *best == 0) return std::nullopt;
  const auto ahead = std::find(votes.begin() + static_cast<std::ptrdiff_t>(cursor), votes.end(), *best);
  return static_cast<std::size_t>((ahead == votes.end() ? best : ahead) - votes.begin());
}

}  // namespace

std::string describe_nearest_lines(const Lines& file, const Block& block, std::size_t cursor) {
  const auto start = likeliest_start(file, block, cursor);
  if (!start) return {};

  // Show the first line that differs, which in a long block may be far from its start.
  std::size_t focus = *start;
  while (focus - *start + 1 < block.size() && focus + 1 < file.size() &&
         are_alike(file[focus], block[focus - *start], MatchLevel::outer_space)) {
    ++focus;
  }
  std::string text = "\n\nThe nearest lines in the file:";
  const auto end = std::min(file.size(), focus + lines_around + 1);
  for (auto line = focus - std::min(focus, lines_around); line < end && !file.raw(line).empty(); ++line) {
    text += concat('\n', line + 1, " | ", abridged(file[line], max_line_bytes));
  }
  if (*start < cursor) {
    text += concat("\nThe search began at line ", cursor + 1,
                   ": a hunk must come after its anchor and after all of the hunk before it.");
  }
  return text;
}

}  // namespace toolcell::patch
