#include "catalog/search_index.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "catalog/definitions.hpp"
#include "catalog/text.hpp"
#include "catalog/words.hpp"

namespace toolcell::catalog {
namespace {

// BM25's usual constants: how soon repeating a word stops counting, and how much a long text is marked down.
constexpr float saturation = 1.2F;
constexpr float length_penalty = 0.75F;

/// The parts of a declaration. Each is scored against the usual length of that part, so that a long manual does not
/// bury a short title.
enum Field : std::size_t { name_field, title_field, body_field, parameters_field, name_space_field, field_count };
constexpr std::array<float, field_count> field_weights{1.5F, 1, 0.5F, 0.2F, 0.5F};

/// An API's description is the same for all its tools, and its start says what it is about.
constexpr std::size_t max_name_space_description_bytes = 300;
/// A phrase must be in this many titles before its initials stand for it, and in more than the initials are.
constexpr std::size_t least_phrase_uses = 3;

using FieldCounts = std::array<float, field_count>;

/// The first line, or its first sentence.
std::string_view title_of(std::string_view description) {
  const std::string_view line = first_line(description);
  return line.substr(0, line.find(". "));
}

class IndexBuilder {
 public:
  void add(const ToolSpec& spec) {
    lengths_.emplace_back();
    const std::string_view description = trimmed(spec.description);
    const std::string_view title = title_of(description);
    add_words(spec.name, name_field);
    add_title(title);
    add_words(description.substr(title.size()), body_field);
    add_words(spec.name_space, name_space_field);
    add_words(utf8_head(spec.name_space_description, max_name_space_description_bytes), parameters_field);
    add_schema(spec.parameters, &spec);
  }

  void finish(SearchIndex& index) && {
    FieldCounts usual{};
    for (std::size_t field = 0; field < field_count; ++field) usual[field] = usual_length(field);
    for (const auto& [word, number] : word_numbers_) {
      std::vector<Posting>& postings = index.postings[word];
      postings.reserve(words_[number].occurrences.size());
      for (const Occurrence& each : words_[number].occurrences) postings.push_back(posting_of(each, usual));
    }
    for (auto& [initials, phrase] : commonest_phrases()) {
      if (phrase.uses > prominent_uses(initials)) index.phrases.emplace(initials, std::move(phrase.words));
    }
  }

 private:
  struct Occurrence {
    std::uint32_t tool;
    FieldCounts counts{};
  };
  struct IndexedWord {
    std::string_view stem;
    std::vector<Occurrence> occurrences{};
  };

  /// The numbers of two or three words in a row. A pair starts with `no_word`.
  using Phrase = std::array<std::uint32_t, 3>;
  static constexpr std::uint32_t no_word = UINT32_MAX;
  struct CountedPhrase {
    std::size_t uses = 0;
    std::vector<std::string> words{};
  };

  /// Returns the word's number.
  std::uint32_t add_word(const Word& word, Field field) {
    const auto tool = static_cast<std::uint32_t>(lengths_.size() - 1);
    const auto [entry, is_new] = word_numbers_.try_emplace(word.stem, static_cast<std::uint32_t>(words_.size()));
    if (is_new) words_.push_back({entry->first});
    std::vector<Occurrence>& occurrences = words_[entry->second].occurrences;
    if (occurrences.empty() || occurrences.back().tool != tool) occurrences.push_back({tool});
    ++occurrences.back().counts[field];
    if (!word.repeats_parts) ++lengths_.back()[field];
    return entry->second;
  }

  void add_words(std::string_view text, Field field) {
    for_each_word(text, [&](const Word& word) { add_word(word, field); });
  }

  void add_title(std::string_view title) {
    Phrase latest{no_word, no_word, no_word};
    for_each_word(title, [&](const Word& word) {
      const std::uint32_t number = add_word(word, title_field);
      if (word.repeats_parts) return;
      latest = {latest[1], latest[2], number};
      if (latest[0] != no_word) phrases_.push_back(latest);
      if (latest[1] != no_word) phrases_.push_back({no_word, latest[1], number});
    });
  }

  /// Takes what the schema's author wrote, and none of JSON Schema's own words. With `spec`, it also takes the shared
  /// definitions that `schema` names, but not those that they name.
  void add_schema(const Json& schema, const ToolSpec* spec) {
    if (!schema.is_structured()) return;
    add_words(text_field(schema, "description"), parameters_field);
    add_words(text_field(schema, "const"), parameters_field);
    for (const Json& value : elements_of(field(schema, "enum"))) add_words(text_of(value), parameters_field);
    for (const auto& [name, value] : members_of(field(schema, "properties"))) add_words(name, parameters_field);
    for (const Json& part : schema) add_schema(part, spec);
    if (const auto* shared = spec != nullptr ? definition_of(schema, *spec) : nullptr)
      add_schema(shared->second, nullptr);
  }

  /// By their initials. Of phrases that are equally common, it is the first in the alphabet.
  std::unordered_map<std::string, CountedPhrase> commonest_phrases() {
    std::unordered_map<std::string, CountedPhrase> commonest;
    std::ranges::sort(phrases_);
    for (auto first = phrases_.begin(), end = first; first != phrases_.end(); first = end) {
      end = std::find_if(first, phrases_.end(), [&](const Phrase& other) { return other != *first; });
      CountedPhrase phrase{.uses = static_cast<std::size_t>(end - first)};
      if (phrase.uses < least_phrase_uses) continue;
      std::string initials;
      for (const std::uint32_t number : *first)
        if (number != no_word) initials += phrase.words.emplace_back(words_[number].stem)[0];
      CountedPhrase& best = commonest[initials];
      if (std::tie(phrase.uses, best.words) > std::tie(best.uses, phrase.words)) best = std::move(phrase);
    }
    return commonest;
  }

  /// How many tools have the word in their name or title.
  std::size_t prominent_uses(const std::string& word) const {
    const auto found = word_numbers_.find(word);
    if (found == word_numbers_.end()) return 0;
    const auto is_prominent = [](const Occurrence& each) {
      return each.counts[name_field] + each.counts[title_field] > 0;
    };
    return static_cast<std::size_t>(std::ranges::count_if(words_[found->second].occurrences, is_prominent));
  }

  /// The mean over the tools that have the field.
  float usual_length(std::size_t field) const {
    float total = 0;
    float tools = 0;
    for (const FieldCounts& lengths : lengths_) {
      total += lengths[field];
      if (lengths[field] > 0) ++tools;
    }
    return tools > 0 ? total / tools : 1;
  }

  Posting posting_of(const Occurrence& occurrence, const FieldCounts& usual) const {
    const FieldCounts& lengths = lengths_[occurrence.tool];
    const auto share = [&](Field field) { return occurrence.counts[field] / std::max(lengths[field], 1.F); };
    Posting posting{.tool = occurrence.tool, .name_share = share(name_field), .title_share = share(title_field)};
    for (std::size_t field = 0; field < field_count; ++field) {
      const float count = occurrence.counts[field];
      const float dilution = 1 - length_penalty + length_penalty * lengths[field] / usual[field];
      posting.strength += field_weights[field] * count * (saturation + 1) / (count + saturation * dilution);
    }
    return posting;
  }

  std::unordered_map<std::string, std::uint32_t> word_numbers_;
  std::vector<IndexedWord> words_;
  std::vector<FieldCounts> lengths_;
  /// One for each use.
  std::vector<Phrase> phrases_;
};

}  // namespace

std::string loose_spelling(std::string_view name) {
  std::string loose;
  for (const char c : name)
    if (is_alphanumeric(c) || static_cast<unsigned char>(c) >= 0x80) loose += to_lower(c);
  return loose;
}

SearchIndex::SearchIndex(SpecSpan specs) {
  IndexBuilder builder;
  for (const ToolSpec* spec : specs) {
    builder.add(*spec);
    const std::size_t tool = names_in_scripts.size();
    const std::string& name = names_in_scripts.emplace_back(name_in_scripts(*spec));
    by_name[loose_spelling(spec->name)].emplace_back(tool, NameMatch::without_namespace);
    for (const std::string& whole : {name, qualified_name(spec->name_space, spec->name)})
      by_name[loose_spelling(whole)].emplace_back(tool, NameMatch::loose);
  }
  by_name.erase("");
  std::move(builder).finish(*this);
}

}  // namespace toolcell::catalog
