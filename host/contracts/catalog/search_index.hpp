#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "catalog/script_tools.hpp"

namespace toolcell::catalog {

/// One tool that has a word.
struct Posting {
  std::uint32_t tool = 0;
  /// How much the word says about the tool, before its rarity counts.
  float strength = 0;
  /// The share of the tool's name, and of its title, that the word makes up.
  float name_share = 0;
  float title_share = 0;
};

/// How a query can be a tool's name, from worst to best.
enum class NameMatch { none, without_namespace, loose, exact };

/// The words of some tools. It never changes, and keeps no reference to the specs.
struct SearchIndex {
  explicit SearchIndex(SpecSpan specs);

  /// Sorted, so that the words which start alike are neighbours.
  std::map<std::string, std::vector<Posting>, std::less<>> postings;
  /// The words of the phrase that some initials usually stand for in these tools' titles.
  std::unordered_map<std::string, std::vector<std::string>> phrases;
  /// By loose_spelling.
  std::unordered_map<std::string, std::vector<std::pair<std::size_t, NameMatch>>> by_name;
  std::vector<std::string> names_in_scripts;
};

/// Makes "Read file", "read-file" and "read_file" the same.
std::string loose_spelling(std::string_view name);

/// Which of several indexes has a tool, and where.
struct ToolPosition {
  std::size_t index = 0;
  std::size_t tool = 0;
};

struct SearchResult {
  /// Best first.
  std::vector<ToolPosition> positions{};
  /// Whether the query was the first tool's name, and not words that happen to spell it.
  bool first_is_named = false;
};

/// Ranks the tools of several indexes together, so that sessions can share the indexes of the tools that they share.
/// Only tools that are `eligible` are returned.
SearchResult search(std::span<const SearchIndex* const> indexes, std::string_view query, std::size_t limit,
                    const std::function<bool(ToolPosition)>& eligible);

}  // namespace toolcell::catalog
