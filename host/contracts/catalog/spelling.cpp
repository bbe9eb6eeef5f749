#include "catalog/spelling.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace toolcell::catalog {
namespace {

/// Whether `edits` dropped, added, changed or swapped letters turn `a` into `b`. Case does not count.
bool within(std::string_view a, std::string_view b, int edits) {
  while (!a.empty() && !b.empty() && to_lower(a[0]) == to_lower(b[0])) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return std::ssize(a) + std::ssize(b) <= edits;
  if (edits == 0) return false;
  const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
  return within(a.substr(1), b, edits - 1) || within(a, b.substr(1), edits - 1) ||
         within(a.substr(1), b.substr(1), edits - 1) || (swapped && within(a.substr(2), b.substr(2), edits - 1));
}

}  // namespace

std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> known) {
  if (std::ranges::find(known, word) != known.end()) return std::nullopt;
  // Two edits in a short word make another word: "comment" is not a misspelt "command".
  for (const std::string_view candidate : known)
    if (within(word, candidate, candidate.size() < 8 ? 1 : 2)) return candidate;
  return std::nullopt;
}

}  // namespace toolcell::catalog
