#include "patch/block_search.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace toolcell::patch {
namespace {

std::uint64_t edge(std::uint32_t state, std::uint32_t symbol) { return std::uint64_t{state} << 32 | symbol; }

/// Knuth-Morris-Pratt, since the standard searchers are quadratic on repetitive input. `pattern` must occur.
std::size_t first_occurrence(std::span<const std::uint32_t> pattern, std::span<const std::uint32_t> text) {
  std::vector<std::size_t> borders(pattern.size() + 1);
  const auto extend = [&](std::size_t matched, std::uint32_t symbol) {
    while (matched > 0 && pattern[matched] != symbol) matched = borders[matched];
    return pattern[matched] == symbol ? matched + 1 : 0;
  };
  for (std::size_t i = 1; i < pattern.size(); ++i) borders[i + 1] = extend(borders[i], pattern[i]);

  std::size_t end = 0;
  for (std::size_t matched = 0; matched < pattern.size(); ++end) matched = extend(matched, text[end]);
  return end - pattern.size();
}

}  // namespace

BlockSearch::BlockSearch(const Lines& file, std::span<const Block> blocks, MatchLevel level) : level_(level) {
  add_blocks(blocks);
  note_occurrences(file);
}

// The blocks grow side by side, a line at a time, so that every node's fallback exists before the node does.
void BlockSearch::add_blocks(std::span<const Block> blocks) {
  std::vector<std::pair<const Block*, State>> growing;
  for (const Block& block : blocks) growing.emplace_back(&block, 0);
  for (std::size_t depth = 0; !growing.empty(); ++depth) {
    std::erase_if(growing, [&](const auto& entry) { return entry.first->size() == depth; });
    for (auto& [block, state] : growing) {
      const Symbol symbol = intern((*block)[depth]);
      const auto [next, is_new] = edges_.try_emplace(edge(state, symbol), static_cast<State>(nodes_.size()));
      if (is_new) nodes_.push_back({.fallback = depth == 0 ? 0 : step(nodes_[state].fallback, symbol)});
      state = next->second;
    }
  }
}

void BlockSearch::note_occurrences(const Lines& file) {
  const auto widen = [](Node& node, std::uint32_t first_end, std::uint32_t last_end) {
    node.first_end = std::min(node.first_end, first_end);
    node.last_end = std::max(node.last_end, last_end);
  };
  file_.reserve(file.size());
  State state = 0;
  for (std::uint32_t line = 0; line < file.size(); ++line) {
    state = step(state, file_.emplace_back(symbol_of(file[line])));
    widen(nodes_[state], line + 1, line + 1);
  }
  // Wherever a node ends, so does its fallback.
  for (const Node& node : std::views::reverse(nodes_)) widen(nodes_[node.fallback], node.first_end, node.last_end);
}

BlockSearch::Symbol BlockSearch::intern(std::string_view line) {
  std::string buffer;
  auto key = comparison_key(line, level_, buffer);
  if (!buffer.empty()) key = folded_keys_.emplace_back(std::move(buffer));
  return symbols_.try_emplace(key, static_cast<Symbol>(symbols_.size() + 1)).first->second;
}

BlockSearch::Symbol BlockSearch::symbol_of(std::string_view line) const {
  std::string buffer;
  const auto found = symbols_.find(comparison_key(line, level_, buffer));
  return found == symbols_.end() ? 0 : found->second;
}

BlockSearch::State BlockSearch::step(State state, Symbol symbol) const {
  if (symbol == 0) return 0;
  for (;; state = nodes_[state].fallback) {
    if (const auto next = edges_.find(edge(state, symbol)); next != edges_.end()) return next->second;
    if (state == 0) return 0;
  }
}

std::vector<BlockSearch::Symbol> BlockSearch::symbols_of(const Block& block) const {
  std::vector<Symbol> symbols(block.size());
  std::ranges::transform(block, symbols.begin(), [&](auto line) { return symbol_of(line); });
  return symbols;
}

const BlockSearch::Node& BlockSearch::node_of(std::span<const Symbol> block) const {
  State state = 0;
  for (const Symbol symbol : block) state = edges_.at(edge(state, symbol));
  return nodes_[state];
}

std::optional<BlockSearch::Match> BlockSearch::find(const Block& block, std::size_t from) const {
  const auto symbols = symbols_of(block);
  const std::size_t last_end = node_of(symbols).last_end;
  if (last_end < from + block.size()) return std::nullopt;
  return Match{.line = from + first_occurrence(symbols, std::span(file_).subspan(from)),
               .last = last_end - block.size()};
}

bool BlockSearch::occurs_above(const Block& block, std::size_t line) const {
  return node_of(symbols_of(block)).first_end <= line;
}

}  // namespace toolcell::patch
