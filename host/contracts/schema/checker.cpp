// The walk over a value, its limits, and the keywords that apply subschemas.

#include "schema/checker.hpp"

#include <algorithm>

#include "base/concat.hpp"

namespace toolcell::schema {
namespace {

constexpr int max_depth = 1024;
constexpr std::int64_t base_steps = 2'000'000;
constexpr std::int64_t steps_per_byte = 16;
/// A result that took fewer steps is cheaper to find again than to keep.
constexpr std::int64_t steps_worth_keeping = 128;

std::int64_t steps_for(const Json& value, std::int64_t per_value) {
  std::int64_t steps = per_value;
  if (value.is_string()) steps += steps_per_byte * std::ssize(value.get_ref<const std::string&>());
  if (value.is_array()) {
    for (const Json& element : value) steps += steps_for(element, per_value);
  } else if (value.is_object()) {
    for (const auto& [key, member] : value.get_ref<const Json::object_t&>())
      steps += steps_per_byte * std::ssize(key) + steps_for(member, per_value);
  }
  return steps;
}

const Json::object_t::value_type& member_at(const Json& object, std::size_t index) {
  return object.get_ref<const Json::object_t&>().begin()[static_cast<std::ptrdiff_t>(index)];
}

std::string unknown_property(const std::string& name, const Members* members) {
  std::vector<std::string> allowed;
  if (members != nullptr) {
    for (const auto& property : members->properties) {
      if (property.schema->find<Never>() == nullptr) allowed.push_back(show_name(property.name));
    }
    for (const auto& entry : members->patterns) allowed.push_back("names matching " + show_name(entry.first.source()));
  }
  return concat("unknown property ", show_name(name),
                allowed.empty() ? "" : concat(" (allowed: ", list_of(allowed, "and"), ")"));
}

}  // namespace

Checker::Checker(const Graph& graph, const Json& value, const KeepGoing& keep_going, Nulls nulls)
    : graph_(&graph),
      root_(&value),
      nulls_(nulls),
      work_(base_steps + steps_for(value, std::clamp<std::int64_t>(8 * std::ssize(graph.nodes), 128, 2048)),
            keep_going) {}

Checker::Level::Level(Checker& checker) : checker_(&checker) {
  checker.charge(1);
  if (checker.depth_ == max_depth) throw TooCostly(concat("more than ", max_depth, " schemas apply within each other"));
  ++checker.depth_;
}

void Checker::charge(std::size_t steps) {
  if (work_.spend(static_cast<std::int64_t>(steps))) return;
  work_.throw_if_interrupted();
  throw TooCostly("the schema needs too much work for a value of this size");
}

bool Checker::search(const Pattern& pattern, std::string_view text) {
  if (const auto found = pattern.search(text, work_)) return *found;
  work_.throw_if_interrupted();
  throw TooCostly(concat("the pattern ", show_name(pattern.source()), " needs too much work for ", show_name(text)));
}

void Checker::explain(std::vector<Failure>& failures) {
  failures_ = &failures;
  if (!check(graph_->nodes.front(), *root_, nullptr) && failures.empty()) record("does not match the schema");
  failures_ = nullptr;
}

bool Checker::is_added_null(const Members::Property& property, const Json& value) {
  return value.is_null() && !property.required && !passes(*property.schema, value);
}

Checker::Outcome Checker::test(const Node& node, const Json& value, Evaluated* evaluated) {
  auto* const failures = std::exchange(failures_, nullptr);
  const std::size_t skipped_before = skipped_;
  Evaluated if_passed = evaluated != nullptr ? *evaluated : Evaluated();
  const bool passed = check(node, value, evaluated != nullptr ? &if_passed : nullptr);
  failures_ = failures;
  if (!passed) {
    skipped_ = skipped_before;
    return Outcome::fails;
  }
  if (evaluated != nullptr) *evaluated = std::move(if_passed);
  return skipped_ == skipped_before ? Outcome::passes : Outcome::may_pass;
}

bool Checker::check(const Node& node, const Json& value, Evaluated* evaluated) {
  if (node.nullable && value.is_null()) return true;
  const Level level(*this);
  const bool can_keep = value.is_structured() && evaluated == nullptr && !graph_->has_dynamic_references;
  if (const auto known = can_keep ? known_.find({&node, &value}) : known_.end(); known != known_.end()) {
    if (known->second == Outcome::may_pass) ++skipped_;
    if (known->second != Outcome::fails || !explaining()) return known->second != Outcome::fails;
  }
  const auto steps_before = work_.left();
  const auto skipped_before = skipped_;
  const bool enters = graph_->has_dynamic_references && node.resource != nullptr &&
                      (resources_.empty() || resources_.back() != node.resource);
  if (enters) resources_.push_back(node.resource);
  const bool passed = check_keywords({node, value, evaluated});
  if (enters) resources_.pop_back();
  if (can_keep && failures_ == nullptr && steps_before - work_.left() > steps_worth_keeping) {
    const Outcome if_passed = skipped_ == skipped_before ? Outcome::passes : Outcome::may_pass;
    known_[{&node, &value}] = passed ? if_passed : Outcome::fails;
  }
  return passed;
}

bool Checker::check_keywords(const Subject& subject) {
  const auto& keywords = subject.node.keywords;
  // `unevaluated*` sees what the keywords beside and below it did, but not those above.
  const bool starts_anew = !keywords.empty() && std::holds_alternative<Unevaluated>(keywords.back());
  Evaluated own(starts_anew ? subject.value.size() : 0);
  const Subject inner{subject.node, subject.value, starts_anew ? &own : subject.evaluated};
  charge(keywords.size() + (inner.evaluated != nullptr ? subject.value.size() / 16 : 0));
  bool passed = true;
  for (const Keyword& keyword : keywords) {
    if (std::visit([&](const auto& kind) { return apply(kind, inner); }, keyword)) continue;
    passed = false;
    // After a wrong type, further failures of the same value are only noise.
    if (!explaining() || std::holds_alternative<Type>(keyword)) break;
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i]) subject.mark(i);
  }
  return passed;
}

bool Checker::check_child(const Node& node, const Json& child, Step step) {
  if (failures_ == nullptr) return check(node, child, nullptr);
  steps_.push_back(step);
  const bool passed = check(node, child, nullptr);
  steps_.pop_back();
  return passed;
}

bool Checker::apply(const Items& items, const Subject& subject) {
  if (!subject.value.is_array()) return true;
  bool passed = true;
  for (std::size_t i = 0; i < subject.value.size() && (passed || explaining()); ++i) {
    const bool is_first = i < items.first.size();
    const Node* schema = is_first ? items.first[i] : items.rest;
    if (schema == nullptr) break;
    if (!is_first && schema->find<Never>() != nullptr) return apply(Size{Json::value_t::array, i, true}, subject);
    subject.mark(i);
    passed = check_child(*schema, subject.value[i], i) && passed;
  }
  return passed;
}

bool Checker::apply(const Contains& contains, const Subject& subject) {
  if (!subject.value.is_array()) return true;
  std::size_t possible = 0;
  std::size_t certain = 0;
  for (std::size_t i = 0; i < subject.value.size(); ++i) {
    const Outcome outcome = test(*contains.schema, subject.value[i], nullptr);
    if (outcome == Outcome::fails) continue;
    subject.mark(i);
    ++possible;
    if (outcome == Outcome::passes) ++certain;
  }
  if (possible >= contains.least && certain <= contains.most) return true;
  return fail([&] {
    return concat("expected ",
                  possible < contains.least ? concat("at least ", contains.least) : concat("at most ", contains.most),
                  " of the items to match ", contains.shown, ", got ", possible);
  });
}

bool Checker::apply(const Members& members, const Subject& subject) {
  if (!subject.value.is_object()) return true;
  charge(subject.value.size());
  bool passed = true;
  for (std::size_t i = 0; i < subject.value.size() && (passed || explaining()); ++i)
    passed = check_member(members, subject, i) && passed;
  return passed;
}

bool Checker::check_member(const Members& members, const Subject& subject, std::size_t index) {
  const std::string& name = member_at(subject.value, index).first;
  const Json& value = member_at(subject.value, index).second;
  const auto* property = members.find(name);
  bool is_known = property != nullptr;
  bool passed = !is_known || (nulls_ == Nulls::may_mean_absent && is_added_null(*property, value)) ||
                check_child(*property->schema, value, name);
  for (const auto& [pattern, schema] : members.patterns) {
    if (!search(pattern, name)) continue;
    is_known = true;
    passed = check_child(*schema, value, name) && passed;
  }
  if (is_known || members.others != nullptr) subject.mark(index);
  if (is_known || members.others == nullptr) return passed;
  if (members.others->find<Never>() != nullptr) return fail([&] { return unknown_property(name, &members); });
  return check_child(*members.others, value, name);
}

bool Checker::apply(const DependentSchema& dependent, const Subject& subject) {
  charge(subject.value.size() / 16);
  return !subject.value.contains(dependent.trigger) || check(*dependent.schema, subject.value, subject.evaluated);
}

bool Checker::apply(const PropertyNames& names, const Subject& subject) {
  if (!subject.value.is_object()) return true;
  bool passed = true;
  for (std::size_t i = 0; i < subject.value.size() && (passed || explaining()); ++i) {
    const Json name = member_at(subject.value, i).first;
    if (!passes(*names.schema, name))
      passed = fail([&] { return "in a property name, " + describe(failures_apart(*names.schema, name)); });
  }
  return passed;
}

bool Checker::apply(const Also& also, const Subject& subject) {
  if (!also.dynamic_anchor.empty()) {
    for (const Resource* resource : resources_) {
      const auto anchor = resource->dynamic_anchors.find(also.dynamic_anchor);
      if (anchor != resource->dynamic_anchors.end()) return check(*anchor->second, subject.value, subject.evaluated);
    }
  }
  return check(*also.schema, subject.value, subject.evaluated);
}

bool Checker::apply(const Alternatives& alternatives, const Subject& subject) {
  // The strict form has anyOf in place of oneOf.
  const bool only_one = alternatives.only_one && nulls_ == Nulls::as_given;
  bool passed = false;
  std::vector<std::string> matched;
  for (std::size_t i = 0; i < alternatives.branches.size(); ++i) {
    const Outcome outcome = test(*alternatives.branches[i], subject.value, subject.evaluated);
    passed = passed || outcome != Outcome::fails;
    if (only_one && outcome == Outcome::passes) matched.push_back(std::to_string(i + 1));
    if (passed && !only_one && subject.evaluated == nullptr) break;
  }
  if (!passed && explaining()) explain_alternatives(alternatives, subject);
  if (matched.size() <= 1) return passed;
  return fail([&] {
    return concat("expected exactly one of ", alternatives.shown, " to match, got ", show(subject.value),
                  ", which matches alternatives ", list_of(matched, "and"));
  });
}

bool Checker::apply(const Not& negation, const Subject& subject) {
  return test(*negation.schema, subject.value, nullptr) != Outcome::passes || fail([&] {
           return concat("expected a value that does not match ", negation.shown, ", got ", show(subject.value));
         });
}

bool Checker::apply(const Conditional& conditional, const Subject& subject) {
  const auto holds = [&](const Node* node) {
    return node == nullptr || check(*node, subject.value, subject.evaluated);
  };
  const Outcome outcome = test(*conditional.condition, subject.value, subject.evaluated);
  if (outcome == Outcome::fails) return holds(conditional.otherwise);
  if (outcome == Outcome::passes) return holds(conditional.then);
  return conditional.otherwise == nullptr ||
         test(*conditional.otherwise, subject.value, subject.evaluated) != Outcome::fails || holds(conditional.then);
}

bool Checker::apply(const Unevaluated& rest, const Subject& subject) {
  if (subject.value.type() != rest.of) return true;
  bool passed = true;
  for (std::size_t i = 0; i < subject.value.size() && (passed || explaining()); ++i) {
    if ((*subject.evaluated)[i]) continue;
    subject.mark(i);
    if (subject.value.is_array()) {
      passed = check_child(*rest.schema, subject.value[i], i) && passed;
    } else if (const auto& member = member_at(subject.value, i); rest.schema->find<Never>() != nullptr) {
      passed = fail([&] { return unknown_property(member.first, nullptr); });
    } else {
      passed = check_child(*rest.schema, member.second, member.first) && passed;
    }
  }
  return passed;
}

bool Checker::apply(const Skipped&, const Subject& subject) {
  ++skipped_;
  // What it would have evaluated is not known either.
  if (subject.evaluated != nullptr) subject.evaluated->assign(subject.evaluated->size(), true);
  return true;
}

}  // namespace toolcell::schema
