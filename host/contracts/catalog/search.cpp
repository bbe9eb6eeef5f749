#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include <toolcell/catalog.hpp>

#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/words.hpp"

namespace toolcell {
namespace {

// BM25's usual constants: how soon repeating a word stops counting, and how much a long text is marked down.
constexpr float saturation = 1.2F;
constexpr float length_penalty = 0.75F;

/// How many words of a description one word elsewhere is worth.
constexpr float name_weight = 4;
constexpr float name_space_weight = 2;
constexpr float background_weight = 0.5F;

struct Posting {
  std::uint32_t tool;
  /// The word's weighted count while the index is built, and then its share of the tool's score.
  float score;
};

template <typename Value>
using ByWord = std::unordered_map<std::string, std::vector<Value>>;

class PostingsBuilder {
 public:
  void add(const ToolSpec& spec) {
    lengths_.push_back(0);
    add_words(spec.name, name_weight);
    add_words(spec.name_space, name_space_weight);
    add_words(spec.description, 1);
    add_words(spec.name_space_description, background_weight);
    add_schema(spec.parameters);
  }

  ByWord<Posting> finish() && {
    const auto tools = static_cast<float>(lengths_.size());
    const float total_length = std::reduce(lengths_.begin(), lengths_.end());
    for (auto& [word, postings] : postings_) {
      const auto holders = static_cast<float>(postings.size());
      const float rarity = std::log1p((tools - holders + 0.5F) / (holders + 0.5F));
      for (auto& [tool, score] : postings) {
        const float dilution = 1 - length_penalty + length_penalty * lengths_[tool] * tools / total_length;
        score = rarity * score * (saturation + 1) / (score + saturation * dilution);
      }
    }
    return std::move(postings_);
  }

 private:
  void add_words(std::string_view text, float weight) {
    const auto tool = static_cast<std::uint32_t>(lengths_.size() - 1);
    catalog::for_each_word(text, [&](const std::string& word) {
      std::vector<Posting>& postings = postings_[word];
      if (postings.empty() || postings.back().tool != tool) postings.push_back({tool, 0});
      postings.back().score += weight;
      lengths_.back() += weight;
    });
  }

  /// Takes what the schema's author wrote, and none of JSON Schema's own words.
  void add_schema(const Json& schema) {
    if (!schema.is_structured()) return;
    add_words(text_field(schema, "description"), background_weight);
    add_words(text_field(schema, "const"), background_weight);
    for (const Json& value : elements_of(field(schema, "enum"))) add_words(text_of(value), background_weight);
    for (const auto& [name, value] : members_of(field(schema, "properties"))) add_words(name, background_weight);
    for (const Json& part : schema) add_schema(part);
  }

  ByWord<Posting> postings_;
  std::vector<float> lengths_;
};

/// Makes "Read file", "read-file" and "read_file" the same.
std::string loose_spelling(std::string_view name) {
  std::string loose;
  for (const char c : name)
    if (is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80) loose += to_lower(c);
  return loose;
}

enum class NameMatch { none, without_namespace, loose, exact };

}  // namespace

struct ToolIndex::Tables {
  ByWord<Posting> postings;
  ByWord<std::pair<std::size_t, NameMatch>> by_loose_name;
  std::vector<std::string> names_in_scripts;
};

ToolIndex::ToolIndex(std::span<const ToolSpec> specs) {
  auto tables = std::make_shared<Tables>();
  PostingsBuilder postings;
  for (std::size_t tool = 0; const ToolSpec& spec : specs) {
    postings.add(spec);
    const std::string& name = tables->names_in_scripts.emplace_back(catalog::name_in_scripts(spec));
    tables->by_loose_name[loose_spelling(spec.name)].emplace_back(tool, NameMatch::without_namespace);
    for (const std::string& whole : {name, qualified_name(spec.name_space, spec.name)})
      tables->by_loose_name[loose_spelling(whole)].emplace_back(tool, NameMatch::loose);
    ++tool;
  }
  tables->by_loose_name.erase("");
  tables->postings = std::move(postings).finish();
  tables_ = std::move(tables);
}

std::vector<std::size_t> ToolIndex::search(std::string_view query, std::size_t limit) const {
  const ByWord<Posting>& postings = tables_->postings;
  const std::vector<std::string>& names = tables_->names_in_scripts;
  query = trimmed(query);
  if (constexpr std::string_view prefix = "tools."; query.starts_with(prefix)) query.remove_prefix(prefix.size());

  using Rank = std::pair<NameMatch, float>;
  std::vector<Rank> ranks(names.size());
  std::set<std::string> words;
  catalog::for_each_word(query, [&](const std::string& word) {
    if (postings.contains(word)) words.insert(word);
  });
  for (const std::string& word : words)
    for (const auto [tool, score] : postings.at(word)) ranks[tool].second += score;
  if (const auto named = tables_->by_loose_name.find(loose_spelling(query)); named != tables_->by_loose_name.end())
    for (const auto& [tool, match] : named->second) ranks[tool].first = names[tool] == query ? NameMatch::exact : match;

  std::vector<std::size_t> found;
  for (std::size_t tool = 0; tool < ranks.size(); ++tool)
    if (ranks[tool] != Rank()) found.push_back(tool);
  const auto kept = found.begin() + static_cast<std::ptrdiff_t>(std::min(limit, found.size()));
  std::partial_sort(found.begin(), kept, found.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(ranks[b], names[a]) < std::tie(ranks[a], names[b]);
  });
  return {found.begin(), kept};
}

}  // namespace toolcell
