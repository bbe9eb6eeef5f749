// Ranks tools for a query. docs/catalog.md describes the method.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <toolcell/catalog.hpp>

#include "base/text.hpp"
#include "catalog/search_index.hpp"
#include "catalog/words.hpp"

namespace toolcell::catalog {
namespace {

using Indexes = std::span<const SearchIndex* const>;

/// What a word counts for when it stands in for the query's own.
constexpr float synonym_weight = 0.7F;
constexpr float prefix_weight = 0.75F;
/// The score is multiplied by up to one plus this, as the query covers more of a tool's name and title.
constexpr float coverage_bonus = 1.5F;

constexpr std::size_t least_prefix_bytes = 3;
/// Bounds on the work for one query.
constexpr std::size_t max_completions = 32;
constexpr std::size_t max_query_words = 256;

/// The words that tools and people use for the same operation, and for the caller.
constexpr auto synonym_groups = std::to_array<std::string_view>({
    "get fetch read retrieve show view describe lookup",
    "list show enumerate browse",
    "create add new make insert",
    "update edit modify change set rename patch",
    "delete remove destroy erase drop",
    "search find query lookup",
    "run execute trigger start launch invoke",
    "cancel stop abort terminate kill",
    "my me myself own current authenticated",
});

/// The indexed words that one word of the query can match, each with its weight.
using Alternatives = std::map<std::string, float>;

void allow(Alternatives& alternatives, const std::string& stem, float weight) {
  float& known = alternatives[stem];
  known = std::max(known, weight);
}

const std::multimap<std::string, std::string>& synonyms() {
  static const auto pairs = [] {
    std::multimap<std::string, std::string> all;
    for (const std::string_view group : synonym_groups) {
      for_each_word(group, [&](const Word& word) {
        for_each_word(group, [&](const Word& other) { all.emplace(word.stem, other.stem); });
      });
    }
    return all;
  }();
  return pairs;
}

/// "repo" matches "repository", in either direction. Numbers do not: 10 is not short for 100.
void allow_abbreviations(Alternatives& alternatives, const std::string& stem, const SearchIndex& index) {
  if (stem.size() < least_prefix_bytes || !std::ranges::all_of(stem, is_lower)) return;
  // So many words start with any three letters that these are an abbreviation only if the tools use them as a word.
  const bool may_be_short = stem.size() > least_prefix_bytes || index.postings.contains(stem);
  auto longer = index.postings.upper_bound(stem);
  for (std::size_t count = 0; may_be_short && count < max_completions; ++count, ++longer) {
    if (longer == index.postings.end() || !longer->first.starts_with(stem)) break;
    allow(alternatives, longer->first, prefix_weight);
  }
  for (std::size_t length = least_prefix_bytes; length < std::min(stem.size(), max_completions); ++length)
    allow(alternatives, stem.substr(0, length), prefix_weight);
}

bool has_plural(std::string_view query) {
  bool found = false;
  for_each_word(query, [&](const Word& word) {
    found = found || (word.spelling.ends_with('s') && !word.spelling.ends_with("ss") && !word.spelling.ends_with("us"));
  });
  return found;
}

bool means_get(const std::string& stem) {
  const auto [first, end] = synonyms().equal_range(stem);
  return std::any_of(first, end, [](const auto& pair) { return pair.second == "get"; });
}

/// The words of the query, with initials such as "PR" followed by the words that they stand for.
std::set<std::string> stems_of(std::string_view query, Indexes indexes) {
  std::set<std::string> stems;
  for_each_word(query, [&](const Word& word) {
    if (stems.size() >= max_query_words) return;
    stems.insert(word.stem);
    const std::string_view initials =
        word.spelling.substr(0, word.spelling.size() - (word.spelling.ends_with('s') ? 1 : 0));
    const bool is_capitals = std::ranges::all_of(initials, is_upper);
    for (const SearchIndex* index : indexes) {
      const auto phrase = index->phrases.find(is_capitals ? lower_case(std::string(initials)) : word.stem);
      if (phrase == index->phrases.end()) continue;
      // In lower case, a word that the tools use in their names or titles means only itself.
      const auto own = index->postings.find(word.stem);
      const auto is_prominent = [](const Posting& posting) { return posting.name_share + posting.title_share > 0; };
      if (is_capitals || own == index->postings.end() || std::ranges::none_of(own->second, is_prominent))
        stems.insert(phrase->second.begin(), phrase->second.end());
    }
  });
  return stems;
}

class Ranking {
 public:
  explicit Ranking(Indexes indexes) : indexes_(indexes) {
    for (std::size_t index = 0; index < indexes.size(); ++index) {
      const std::vector<std::string>& names = indexes[index]->names_in_scripts;
      for (std::size_t tool = 0; tool < names.size(); ++tool) tools_.push_back({&names[tool], {index, tool}});
    }
  }

  void add_word(const std::string& stem, bool query_has_plural) {
    Alternatives alternatives{{stem, 1.F}};
    // To get orders is to list them.
    if (query_has_plural && means_get(stem)) allow(alternatives, "list", 1);
    for (auto [pair, end] = synonyms().equal_range(stem); pair != end; ++pair)
      allow(alternatives, pair->second, synonym_weight);
    for (const SearchIndex* index : indexes_) allow_abbreviations(alternatives, stem, *index);

    // Of the alternatives that a tool has, the best counts.
    std::vector<Match> matches(tools_.size());
    for (const auto& [word, weight] : alternatives) match(word, weight, matches);
    float holders = 0;
    for (const Match& each : matches) holders += each.weight;
    const float rarity = std::log1p((static_cast<float>(tools_.size()) - holders + 0.5F) / (holders + 0.5F));
    for (std::size_t position = 0; position < tools_.size(); ++position) {
      tools_[position].score += rarity * matches[position].strength;
      tools_[position].name_covered += matches[position].name_share;
      tools_[position].title_covered += matches[position].title_share;
    }
  }

  void match_names(std::string_view query) {
    const std::string spelling = loose_spelling(query);
    std::size_t offset = 0;
    for (const SearchIndex* index : indexes_) {
      if (const auto named = index->by_name.find(spelling); named != index->by_name.end()) {
        for (const auto& [tool, how] : named->second)
          tools_[offset + tool].name_match = index->names_in_scripts[tool] == query ? NameMatch::exact : how;
      }
      offset += index->names_in_scripts.size();
    }
  }

  /// The best tools, and whether the first has the query for its name.
  SearchResult best(std::size_t limit, const std::function<bool(ToolPosition)>& eligible) {
    std::vector<const Candidate*> found;
    for (Candidate& tool : tools_) {
      // The basic operation is the one whose name and title have nothing that the query did not ask for.
      const float covered = (std::min(tool.name_covered, 1.F) + std::min(tool.title_covered, 1.F)) / 2;
      tool.score *= 1 + coverage_bonus * covered * covered;
      if ((tool.score > 0 || tool.name_match != NameMatch::none) && eligible(tool.position)) found.push_back(&tool);
    }
    const auto kept = found.begin() + static_cast<std::ptrdiff_t>(std::min(limit, found.size()));
    std::partial_sort(found.begin(), kept, found.end(), [](const Candidate* a, const Candidate* b) {
      return std::tie(b->name_match, b->score, *a->name) < std::tie(a->name_match, a->score, *b->name);
    });
    found.erase(kept, found.end());
    SearchResult result{.first_is_named = !found.empty() && found.front()->name_match != NameMatch::none};
    for (const Candidate* tool : found) result.positions.push_back(tool->position);
    return result;
  }

 private:
  struct Candidate {
    const std::string* name;
    ToolPosition position;
    NameMatch name_match = NameMatch::none;
    float score = 0;
    float name_covered = 0;
    float title_covered = 0;
  };
  /// How well one tool has one word of the query.
  struct Match {
    float weight = 0;
    float strength = 0;
    float name_share = 0;
    float title_share = 0;
  };

  void match(const std::string& word, float weight, std::vector<Match>& matches) const {
    std::size_t offset = 0;
    for (const SearchIndex* index : indexes_) {
      const auto entry = index->postings.find(word);
      for (const Posting& posting : entry == index->postings.end() ? std::span<const Posting>() : entry->second) {
        Match& best = matches[offset + posting.tool];
        best = {std::max(best.weight, weight), std::max(best.strength, weight * posting.strength),
                std::max(best.name_share, weight * posting.name_share),
                std::max(best.title_share, weight * posting.title_share)};
      }
      offset += index->names_in_scripts.size();
    }
  }

  Indexes indexes_;
  std::vector<Candidate> tools_;
};

}  // namespace

SearchResult search(Indexes indexes, std::string_view query, std::size_t limit,
                    const std::function<bool(ToolPosition)>& eligible) {
  query = trimmed(query);
  if (constexpr std::string_view prefix = "tools."; query.starts_with(prefix)) query.remove_prefix(prefix.size());
  Ranking ranking(indexes);
  const bool plural = has_plural(query);
  for (const std::string& stem : stems_of(query, indexes)) ranking.add_word(stem, plural);
  ranking.match_names(query);
  SearchResult result = ranking.best(limit, eligible);
  if (query.find(' ') != std::string_view::npos) result.first_is_named = false;
  return result;
}

}  // namespace toolcell::catalog

namespace toolcell {

struct ToolIndex::Tables : catalog::SearchIndex {
  using SearchIndex::SearchIndex;
};

ToolIndex::ToolIndex(std::span<const ToolSpec> specs)
    : tables_(std::make_shared<Tables>(catalog::pointers_to(specs))) {}

std::vector<std::size_t> ToolIndex::search(std::string_view query, std::size_t limit) const {
  const std::array<const catalog::SearchIndex*, 1> indexes{tables_.get()};
  const catalog::SearchResult result = catalog::search(indexes, query, limit, [](auto) { return true; });
  std::vector<std::size_t> positions;
  positions.reserve(result.positions.size());
  for (const catalog::ToolPosition found : result.positions) positions.push_back(found.tool);
  return positions;
}

}  // namespace toolcell
