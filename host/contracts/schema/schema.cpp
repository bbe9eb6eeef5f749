#include "schema/schema.hpp"

#include <unordered_set>

#include "base/concat.hpp"
#include "schema/checker.hpp"
#include "schema/graph.hpp"
#include "schema/nearest_branch.hpp"

namespace toolcell::schema {
namespace {

/// Follows the keywords that the strict form has, and notes the nulls that it added.
class NullFinder {
 public:
  NullFinder(const Graph& graph, const Json& value, const KeepGoing& keep_going)
      : checker_(graph, value, keep_going, Checker::Nulls::may_mean_absent) {
    visit(graph.nodes.front(), value);
  }

  /// Works from the inside out, since removing a member moves those beside it.
  void remove_from(Json& value) const {
    if (found_.empty() || !value.is_structured()) return;
    for (Json& child : value) remove_from(child);
    if (!value.is_object()) return;
    Json::object_t kept;
    kept.reserve(value.size());
    for (auto& [name, member] : value.get_ref<Json::object_t&>()) {
      if (!found_.contains(&member)) kept.emplace_back(name, std::move(member));
    }
    value = std::move(kept);
  }

 private:
  void visit(const Node& node, const Json& value) {
    if (!value.is_structured()) return;
    const Checker::Level level(checker_);
    for (const Keyword& keyword : node.keywords) {
      if (const auto* members = std::get_if<Members>(&keyword)) visit_members(*members, value);
      if (const auto* items = std::get_if<Items>(&keyword)) visit_items(*items, value);
      if (const auto* also = std::get_if<Also>(&keyword)) visit(*also->schema, value);
      if (const auto* any = std::get_if<Alternatives>(&keyword)) visit(branch_for(*any, value), value);
    }
  }

  void visit_members(const Members& members, const Json& value) {
    if (!value.is_object()) return;
    checker_.charge(value.size());
    for (const auto& [name, member] : value.get_ref<const Json::object_t&>()) {
      const auto* property = members.find(name);
      if (property == nullptr) continue;
      if (checker_.is_added_null(*property, member)) found_.insert(&member);
      visit(*property->schema, member);
    }
  }

  void visit_items(const Items& items, const Json& value) {
    if (!value.is_array() || items.rest == nullptr) return;
    checker_.charge(value.size());
    for (std::size_t i = items.first.size(); i < value.size(); ++i) visit(*items.rest, value[i]);
  }

  const Node& branch_for(const Alternatives& alternatives, const Json& value) {
    auto passing = alternatives.branches;
    std::erase_if(passing, [&](const Node* branch) { return !checker_.passes(*branch, value); });
    return *nearest_branches(checker_, passing.empty() ? alternatives.branches : passing, value).branches.front();
  }

  Checker checker_;
  std::unordered_set<const Json*> found_;
};

}  // namespace

Schema::Schema(const Json& source, Patterns patterns) {
  auto graph = std::make_shared<Graph>();
  compile(source, patterns, *graph);
  graph_ = std::move(graph);
}

const std::vector<std::string>& Schema::warnings() const { return graph_->warnings; }

std::vector<Failure> Schema::check(const Json& value, const KeepGoing& keep_going) const {
  std::vector<Failure> failures;
  try {
    Checker(*graph_, value, keep_going).explain(failures);
  } catch (const TooCostly& error) {
    failures.push_back({.message = concat("cannot be checked: ", error.what())});
  }
  return failures;
}

void Schema::drop_added_nulls(Json& arguments, const KeepGoing& keep_going) const {
  try {
    NullFinder(*graph_, arguments, keep_going).remove_from(arguments);
  } catch (const TooCostly&) {
    // The arguments stay as they are, for check() to refuse.
    return;
  }
}

}  // namespace toolcell::schema
