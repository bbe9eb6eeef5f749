#include "schema/nearest_branch.hpp"

#include <algorithm>
#include <unordered_set>

namespace toolcell::schema {
namespace {

/// The `enum` or `const` of a node, or of what it refers to.
const Choice* choice_of(const Node* node) {
  // Only dynamic references can loop.
  while (node->find<Choice>() == nullptr) {
    const auto* also = node->find<Also>();
    if (also == nullptr || !also->dynamic_anchor.empty()) return nullptr;
    node = also->schema;
  }
  return node->find<Choice>();
}

void add_members(Checker& checker, const Members& members, const Json& object, Fit& fit) {
  checker.charge(object.size());
  for (const auto& member : object.get_ref<const Json::object_t&>()) {
    const auto* property = members.find(member.first);
    if (property == nullptr) continue;
    const Choice* choice = choice_of(property->schema);
    if (checker.passes(*property->schema, member.second)) {
      fit.score += choice != nullptr ? 10 : 3;
    } else if (choice != nullptr && choice->shown.size() == 1 && fit.wrong_tag == nullptr &&
               !checker.is_added_null(*property, member.second)) {
      fit.wrong_tag = &member;
      fit.tags = choice->shown;
    } else {
      fit.score += 2;
    }
  }
}

void add(Fit& fit, Fit part) {
  fit.score += part.score;
  if (fit.expected.empty()) fit.expected = std::move(part.expected);
  if (fit.wrong_tag != nullptr) return;
  fit.wrong_tag = part.wrong_tag;
  fit.tags = std::move(part.tags);
}

Fit fit_of(Checker& checker, const Node& node, const Json& value) {
  const Checker::Level level(checker);
  if (node.find<Never>() != nullptr) return {.expected = {"nothing"}};
  if (const auto* choice = node.find<Choice>(); choice != nullptr && !checker.passes(node, value)) {
    checker.charge(choice->shown.size());
    return {.expected = choice->shown};
  }
  if (const auto* type = node.find<Type>(); type != nullptr && (type->allowed & types_of(value)) == 0)
    return {.expected = type_names(type->allowed)};

  Fit fit;
  for (const Keyword& keyword : node.keywords) {
    if (const auto* also = std::get_if<Also>(&keyword)) add(fit, fit_of(checker, *also->schema, value));
    if (const auto* any = std::get_if<Alternatives>(&keyword))
      add(fit, nearest_branches(checker, any->branches, value).fit);
    if (!value.is_object()) continue;
    if (const auto* members = std::get_if<Members>(&keyword)) add_members(checker, *members, value, fit);
    if (const auto* required = std::get_if<Required>(&keyword); required != nullptr && !required->trigger) {
      checker.charge(value.size() + required->names.size());
      const MemberIndex given(value);
      fit.score -= static_cast<int>(
          std::ranges::count_if(required->names, [&](const auto& name) { return given.find(name) == nullptr; }));
    }
  }
  return fit;
}

/// The right kind of value counts for more than the right tag, and that for more than any score.
auto rank(const Fit& fit) { return std::tuple(fit.expected.empty(), fit.wrong_tag == nullptr, fit.score); }

void remove_repeats(std::vector<std::string>& texts) {
  std::unordered_set<std::string> seen;
  std::erase_if(texts, [&](const std::string& text) { return !seen.insert(text).second; });
}

}  // namespace

NearestBranches nearest_branches(Checker& checker, const std::vector<const Node*>& branches, const Json& value) {
  std::vector<Fit> fits;
  fits.reserve(branches.size());
  for (const Node* branch : branches) fits.push_back(fit_of(checker, *branch, value));
  const Fit& best = *std::ranges::max_element(fits, {}, rank);

  NearestBranches nearest{.fit = {.score = best.score, .wrong_tag = best.wrong_tag}};
  auto& expected = nearest.fit.expected;
  auto& tags = nearest.fit.tags;
  for (std::size_t i = 0; i < fits.size(); ++i) {
    const Fit& fit = fits[i];
    if (rank(fit) == rank(best)) nearest.branches.push_back(branches[i]);
    if (!best.expected.empty()) expected.insert(expected.end(), fit.expected.begin(), fit.expected.end());
    if (fit.wrong_tag == best.wrong_tag) tags.insert(tags.end(), fit.tags.begin(), fit.tags.end());
  }
  remove_repeats(expected);
  remove_repeats(tags);
  return nearest;
}

}  // namespace toolcell::schema
