#include <algorithm>
#include <functional>
#include <numeric>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "catalog/text.hpp"
#include "catalog/type.hpp"

namespace toolcell::catalog {
namespace {

using Kind = Type::Kind;

/// The brackets, separators and indentation around one type.
constexpr std::size_t punctuation_bytes = 5;
/// The comment marks around one line of notes.
constexpr std::size_t comment_bytes = 6;
/// With less room than this, a note says nothing, and a part is better left out than shown as a stub.
constexpr std::size_t least_useful_bytes = 24;

std::size_t size_of_notes(std::string_view notes) {
  if (notes.empty()) return 0;
  return notes.size() + comment_bytes * (1 + static_cast<std::size_t>(std::ranges::count(notes, '\n')));
}

std::size_t minus(std::size_t a, std::size_t b) { return a - std::min(a, b); }

/// The largest cap under which `sizes` add up to no more than `budget`.
std::size_t fair_share(std::vector<std::size_t> sizes, std::size_t budget) {
  std::ranges::sort(sizes);
  std::size_t waiting = sizes.size();
  for (const std::size_t size : sizes) {
    if (size > budget / waiting) return budget / waiting;
    budget -= size;
    --waiting;
  }
  return sizes.empty() ? 0 : sizes.back();
}

/// Keeps as many parts as `budget` can show something of, earlier ones first, and returns how many were dropped.
std::size_t drop_surplus(std::vector<Type>& parts, std::size_t budget) {
  std::size_t left = budget;
  return std::erase_if(parts, [&](const Type& part) {
    // Half of a literal is of no use, so it counts in full unless it could never fit.
    const bool whole = !part.text.empty() && part.text.size() < budget / 2;
    const std::size_t needed = part.label.size() + punctuation_bytes + (whole ? part.text.size() : least_useful_bytes);
    if (needed > left) return true;
    left -= needed;
    return false;
  });
}

Type left_out(std::size_t count, std::string type, std::string_view label = "") {
  return {.text = std::move(type), .label = std::string(label), .notes = concat(count, " more not shown")};
}

void shrink_object(std::vector<Type>& members, std::size_t budget) {
  const auto is_required = [](const Type& member) {
    return !member.label.ends_with("?: ") && member.label != index_label;
  };
  // Required members are dropped last, so they come first in an object that is too large.
  std::ranges::stable_partition(members, is_required);
  const std::size_t dropped = drop_surplus(members, budget);
  shrink(members, budget);
  if (dropped == 0) return;
  if (!members.empty() && members.back().label == index_label) members.pop_back();
  members.push_back(left_out(dropped, "unknown", index_label));
}

void shrink_union(std::vector<Type>& members, std::size_t budget) {
  const bool strings = std::ranges::all_of(members, [](const Type& member) { return member.text.starts_with('"'); });
  const std::size_t dropped = drop_surplus(members, budget);
  shrink(members, budget);
  if (dropped > 0) members.push_back(left_out(dropped, strings ? "string" : "unknown"));
}

void collapse(Type& type) {
  const bool is_list = type.kind == Kind::array || type.kind == Kind::tuple || type.text == "unknown[]";
  type.text = is_list ? "unknown[]" : "unknown";
  type.kind = Kind::atom;
  type.parts.clear();
}

/// `budget` is for what the type holds: its notes and its parts.
void shrink_contents(Type& type, std::size_t budget) {
  const std::size_t notes_size = size_of_notes(type.notes);
  const std::size_t parts_size = size_of(type) - notes_size - type.label.size() - type.text.size() - punctuation_bytes;
  if (const std::size_t room = fair_share({notes_size, parts_size}, budget); notes_size > room) {
    const std::string flowed = join(lines_of(type.notes), " ");
    type.notes = room < least_useful_bytes + comment_bytes ? "" : abridged(flowed, room - comment_bytes);
  }
  budget = minus(budget, size_of_notes(type.notes));
  if (parts_size <= budget) return;

  const bool has_room = budget >= 2 * least_useful_bytes;
  if (has_room && type.kind == Kind::object)
    shrink_object(type.parts, budget - least_useful_bytes);
  else if (has_room && type.kind == Kind::any_of)
    shrink_union(type.parts, budget - least_useful_bytes);
  else if (budget >= type.parts.size() * least_useful_bytes && type.kind != Kind::object && type.kind != Kind::any_of)
    shrink(type.parts, budget);
  else
    collapse(type);
}

}  // namespace

std::size_t size_of(const Type& type) {
  const std::size_t own = type.label.size() + type.text.size() + size_of_notes(type.notes) + punctuation_bytes;
  return std::transform_reduce(type.parts.begin(), type.parts.end(), own, std::plus(), size_of);
}

void shrink(std::span<Type> types, std::size_t budget) {
  std::vector<std::size_t> content_sizes;
  std::size_t left = budget;
  for (Type& type : types) {
    if (type.text.size() > std::max(budget / 2, least_useful_bytes)) collapse(type);
    const std::size_t fixed = type.label.size() + type.text.size() + punctuation_bytes;
    content_sizes.push_back(size_of(type) - fixed);
    left = minus(left, fixed);
  }
  const std::size_t share = fair_share(content_sizes, left);
  for (std::size_t i = 0; i < types.size(); ++i)
    if (content_sizes[i] > share) shrink_contents(types[i], share);
}

}  // namespace toolcell::catalog
