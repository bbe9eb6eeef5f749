#include "base/nearest_names.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

namespace toolcell {
namespace {

constexpr std::size_t most_suggestions = 3;
constexpr double least_likeness = 0.35;

/// The pairs of neighbouring letters and digits in a name. Unlike an edit distance, comparing these finds a name whose
/// words are in another order, case or namespace.
using LetterPairs = std::bitset<std::size_t{37} * 37>;

LetterPairs pairs_in(std::string_view name) {
  constexpr std::size_t edge = 36;
  LetterPairs pairs;
  std::size_t previous = edge;
  for (const char character : name) {
    const char lower = static_cast<char>(character | 0x20);
    const bool is_letter = lower >= 'a' && lower <= 'z';
    if (!is_letter && (character < '0' || character > '9')) continue;
    const auto code = static_cast<std::size_t>(is_letter ? lower - 'a' + 10 : character - '0');
    pairs.set(std::exchange(previous, code) * 37 + code);
  }
  return pairs.set(previous * 37 + edge);
}

double likeness(const LetterPairs& a, const LetterPairs& b) {
  return 2.0 * static_cast<double>((a & b).count()) / static_cast<double>(a.count() + b.count());
}

}  // namespace

std::vector<std::string> nearest_names(std::string_view wanted, std::vector<std::string> names) {
  const LetterPairs wanted_pairs = pairs_in(wanted);
  std::vector<std::pair<double, std::string>> ranked;
  for (std::string& name : names) {
    const std::size_t separator = name.rfind("__");
    const std::string_view bare = std::string_view(name).substr(separator == std::string::npos ? 0 : separator);
    const double score = std::max(likeness(wanted_pairs, pairs_in(name)), likeness(wanted_pairs, pairs_in(bare)));
    if (score >= least_likeness) ranked.emplace_back(-score, std::move(name));
  }
  const auto last = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), most_suggestions));
  std::ranges::partial_sort(ranked, last);
  std::vector<std::string> nearest;
  for (auto entry = ranked.begin(); entry != last; ++entry) nearest.push_back(std::move(entry->second));
  return nearest;
}

}  // namespace toolcell
