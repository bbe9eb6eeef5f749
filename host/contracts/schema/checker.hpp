#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "schema/graph.hpp"
#include "schema/schema.hpp"

namespace toolcell::schema {

/// Thrown when a value cannot be checked within the limits.
struct TooCostly : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Checks one value, and parts of it, against the nodes of a graph. Both must outlive it and stay as they are.
class Checker {
 public:
  enum class Nulls { as_given, may_mean_absent };

  Checker(const Graph& graph, const Json& value, const KeepGoing& keep_going, Nulls nulls = Nulls::as_given);

  /// Stops at the first failure and records none.
  bool passes(const Node& node, const Json& value) { return test(node, value, nullptr) != Outcome::fails; }

  /// Adds the first few failures of the whole value to `failures`.
  void explain(std::vector<Failure>& failures);

  /// Whether `value` is a null that stands for leaving the property out.
  bool is_added_null(const Members::Property& property, const Json& value);

  /// Counts work, and throws TooCostly once there has been too much, or Interrupted.
  void charge(std::size_t steps);

  /// Counts one level of recursion while it lives.
  class Level {
   public:
    explicit Level(Checker& checker);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --checker_->depth_; }

   private:
    Checker* checker_;
  };

 private:
  /// A value that `may_pass` failed nothing, but met a keyword that is skipped. That must not count against it, as
  /// a pass would under `not`, `if` and `oneOf`.
  enum class Outcome { fails, may_pass, passes };
  /// For each item or property of a value, whether a keyword has dealt with it. Kept only for `unevaluated*`.
  using Evaluated = std::vector<bool>;
  using Step = std::variant<std::size_t, std::string_view>;

  struct Subject {
    const Node& node;
    const Json& value;
    Evaluated* evaluated;

    void mark(std::size_t index) const {
      if (evaluated != nullptr) (*evaluated)[index] = true;
    }
  };

  Outcome test(const Node& node, const Json& value, Evaluated* evaluated);
  bool check(const Node& node, const Json& value, Evaluated* evaluated);
  bool check_keywords(const Subject& subject);
  bool check_child(const Node& node, const Json& child, Step step);
  bool check_member(const Members& members, const Subject& subject, std::size_t index);
  bool search(const Pattern& pattern, std::string_view text);

  bool apply(const Never&, const Subject& subject);
  bool apply(const Skipped&, const Subject& subject);
  bool apply(const Type& type, const Subject& subject);
  bool apply(const Choice& choice, const Subject& subject);
  bool apply(const Bound& bound, const Subject& subject);
  bool apply(const MultipleOf& multiple, const Subject& subject);
  bool apply(const Size& size, const Subject& subject);
  bool apply(const Pattern& pattern, const Subject& subject);
  bool apply(const UniqueItems&, const Subject& subject);
  bool apply(const Required& required, const Subject& subject);
  bool apply(const Items& items, const Subject& subject);
  bool apply(const Contains& contains, const Subject& subject);
  bool apply(const Members& members, const Subject& subject);
  bool apply(const DependentSchema& dependent, const Subject& subject);
  bool apply(const PropertyNames& names, const Subject& subject);
  bool apply(const Also& also, const Subject& subject);
  bool apply(const Alternatives& alternatives, const Subject& subject);
  bool apply(const Not& negation, const Subject& subject);
  bool apply(const Conditional& conditional, const Subject& subject);
  bool apply(const Unevaluated& rest, const Subject& subject);

  /// Whether more failures are wanted. If not, the first one ends a check.
  bool explaining() const { return failures_ != nullptr && failures_->size() < max_failures; }

  /// Returns false. `message` is called only if it is wanted.
  bool fail(const auto& message) {
    if (explaining()) record(message());
    return false;
  }
  void record(std::string message);
  std::string path() const;
  /// The failures of `value`, with paths that start at it.
  std::vector<Failure> failures_apart(const Node& node, const Json& value);
  void explain_alternatives(const Alternatives& alternatives, const Subject& subject);

  static constexpr std::size_t max_failures = 5;

  const Graph* graph_;
  const Json* root_;
  Nulls nulls_;
  Steps work_;
  int depth_ = 0;
  std::size_t skipped_ = 0;
  /// The resources that have been entered, outermost first. Kept only for `$dynamicRef`.
  std::vector<const Resource*> resources_;
  /// The outcomes that were costly to find. Recursive alternatives would otherwise be exponential in the depth of the
  /// value.
  std::map<std::pair<const Node*, const Json*>, Outcome> known_;
  std::vector<Failure>* failures_ = nullptr;
  std::vector<Step> steps_;
  bool in_tie_ = false;
};

}  // namespace toolcell::schema
