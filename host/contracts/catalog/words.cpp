#include "catalog/words.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace toolcell::catalog {
namespace {

using Use = std::function<void(const Word&)>;

constexpr auto stop_words = std::to_array<std::string_view>(
    {"a",     "about", "am",   "an",  "and",  "any",    "are",  "as",     "at",   "be",   "between", "by",  "can",
     "could", "do",    "does", "for", "from", "have",   "how",  "i",      "if",   "in",   "into",    "is",  "it",
     "its",   "m",     "of",   "on",  "or",   "please", "s",    "should", "so",   "some", "that",    "the", "their",
     "there", "these", "this", "to",  "was",  "we",     "what", "which",  "will", "with", "would",   "you", "your"});

/// People write a word that starts with one of these both with and without a hyphen.
constexpr std::string_view hyphenated_prefixes = " co de e multi non pre re sub un ";

/// Brings the forms of an English word together: "queries", "queried" and "query" all become "queri".
void stem(std::string& word) {
  constexpr std::size_t least_stem = 3;
  const auto strip = [&](std::string_view ending) {
    if (word.size() < least_stem + ending.size() || !word.ends_with(ending)) return false;
    word.resize(word.size() - ending.size());
    return true;
  };
  if (word == "ids") word.pop_back();
  if (!word.ends_with("ss") && !word.ends_with("us")) strip("s");
  if (!strip("ing") && !strip("ed") && word.size() > 6 && word.ends_with("tion")) strip("ion");
  strip("e");
  if (word.size() > least_stem && is_lower(word.back()) && word.back() == word.end()[-2]) word.pop_back();
  if (word.size() >= least_stem && word.back() == 'y') word.back() = 'i';
}

void emit(std::string_view spelling, const Use& use, bool repeats_parts = false) {
  Word word{spelling, lower_case(std::string(spelling)), repeats_parts};
  std::erase(word.stem, '-');
  static const std::unordered_set<std::string_view> ignored(stop_words.begin(), stop_words.end());
  if (ignored.contains(word.stem)) return;
  stem(word.stem);
  use(word);
}

/// Whether a part starts at `at`: "getURL" and "URLPath" have two, and "URLs" has one.
bool starts_part(std::string_view run, std::size_t at) {
  if (!is_upper(run[at])) return false;
  const std::string_view rest = run.substr(at + 1);
  return !is_upper(run[at - 1]) || (rest.size() > 1 && is_lower(rest[0]) && is_lower(rest[1]));
}

void emit_with_parts(std::string_view run, const Use& use) {
  std::size_t start = 0;
  for (std::size_t at = 1; at < run.size(); ++at) {
    if (!starts_part(run, at)) continue;
    emit(run.substr(start, at - start), use);
    start = at;
  }
  if (start > 0) emit(run.substr(start), use);
  emit(run, use, start > 0);
}

enum class Script { separator, alphabetic, ideographic };

/// By the first byte of a character in UTF-8. C2 and E2 start punctuation and symbols; from E3 on come the scripts
/// that put no spaces between words.
Script script_of(char first_byte) {
  const auto byte = static_cast<unsigned char>(first_byte);
  if (byte < 0x80) return is_alphanumeric(first_byte) ? Script::alphabetic : Script::separator;
  if (byte == 0xC2 || byte == 0xE2) return Script::separator;
  return byte < 0xE3 ? Script::alphabetic : Script::ideographic;
}

}  // namespace

void for_each_word(std::string_view text, const Use& use) {
  while (!text.empty()) {
    const Script script = script_of(text[0]);
    const auto continues = [&](char byte) {
      return is_utf8_continuation(byte) || (script != Script::ideographic && script_of(byte) == script);
    };
    const std::string_view run(text.begin(), std::find_if_not(text.begin() + 1, text.end(), continues));
    if (script != Script::separator) emit_with_parts(run, use);
    if (text.substr(run.size()).starts_with('-') && is_in(hyphenated_prefixes, lower_case(std::string(run)))) {
      const std::string_view whole(text.begin(), std::find_if_not(run.end() + 1, text.end(), is_lower));
      if (whole.size() > run.size() + 1) emit(whole, use, /*repeats_parts=*/true);
    }
    text.remove_prefix(run.size());
  }
}

}  // namespace toolcell::catalog
