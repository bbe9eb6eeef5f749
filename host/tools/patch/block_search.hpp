#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "patch/lines.hpp"

namespace toolcell::patch {

/// Finds blocks of lines in a file, comparing lines at one MatchLevel.
///
/// A hunk that fits only loosely has first failed to fit anywhere in the rest of the file, and to learn that by
/// scanning would cost hunks times lines. So one Aho-Corasick pass notes where each block occurs first and last. A
/// search that will fail is then answered at once, and any other scans only as far as its match.
class BlockSearch {
 public:
  /// The text of `blocks` must outlive the search. Only they and their non-empty prefixes may be looked for.
  BlockSearch(const Lines& file, std::span<const Block> blocks, MatchLevel level);

  struct Match {
    std::size_t line;
    /// The last place where the block fits, which is `line` if there is no other.
    std::size_t last;
  };

  /// The first place, from line `from` on, where `block` fits.
  std::optional<Match> find(const Block& block, std::size_t from) const;

  /// Whether `block` fits entirely above `line`.
  bool occurs_above(const Block& block, std::size_t line) const;

 private:
  /// Lines that are alike have the same symbol; 0 is for those that are in no block.
  using Symbol = std::uint32_t;
  /// An index into `nodes_`; 0 is the empty block.
  using State = std::uint32_t;

  /// Stands for a prefix of some block.
  struct Node {
    /// The longest proper suffix of this prefix that is also a prefix of some block.
    State fallback = 0;
    /// The lines after its first and last occurrences in the file.
    std::uint32_t first_end = std::numeric_limits<std::uint32_t>::max();
    std::uint32_t last_end = 0;
  };

  void add_blocks(std::span<const Block> blocks);
  void note_occurrences(const Lines& file);
  Symbol intern(std::string_view line);
  Symbol symbol_of(std::string_view line) const;
  State step(State state, Symbol symbol) const;
  std::vector<Symbol> symbols_of(const Block& block) const;
  const Node& node_of(std::span<const Symbol> block) const;

  MatchLevel level_;
  /// Every line of the file is looked up, and most are absent, which a flat table tells without chasing pointers.
  boost::unordered_flat_map<std::string_view, Symbol> symbols_;
  /// The keys of `symbols_` that are not part of any block's text.
  std::deque<std::string> folded_keys_;
  /// Shorter prefixes come first.
  std::vector<Node> nodes_{1};
  boost::unordered_flat_map<std::uint64_t, State> edges_;
  std::vector<Symbol> file_;
};

}  // namespace toolcell::patch
