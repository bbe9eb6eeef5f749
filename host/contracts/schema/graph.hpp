#pragma once

// A compiled schema: a node for each subschema, holding its keywords as plain data.

#include <cstddef>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>

#include "schema/pattern.hpp"
#include "schema/schema.hpp"
#include "schema/value.hpp"

namespace toolcell::schema {

struct Node;

/// The schema `false`.
struct Never {};

/// Stands for a keyword that cannot be checked.
struct Skipped {};

struct Type {
  Types allowed;
};

/// `enum` and `const`.
struct Choice {
  std::unordered_set<std::string> canonical_values{};
  std::vector<std::string> shown{};
  Types types = 0;
};

struct Bound {
  Json limit;
  bool is_upper;
  bool is_exclusive;
};

struct MultipleOf {
  Json divisor;
};

/// A limit on the characters, items or properties of a value of the type `of`.
struct Size {
  Json::value_t of;
  std::size_t limit;
  bool is_upper;
};

struct UniqueItems {};

/// `prefixItems` and `items`, or draft 7's `items` and `additionalItems`.
struct Items {
  std::vector<const Node*> first{};
  const Node* rest = nullptr;
};

struct Contains {
  const Node* schema;
  std::string shown;
  std::size_t least = 1;
  std::size_t most = std::numeric_limits<std::size_t>::max();
};

/// `properties`, `patternProperties` and `additionalProperties`.
struct Members {
  struct Property {
    std::string name;
    const Node* schema;
    bool required;
  };
  /// Sorted by name.
  std::vector<Property> properties{};
  std::vector<std::pair<Pattern, const Node*>> patterns{};
  const Node* others = nullptr;

  const Property* find(const std::string& name) const;
};

/// `required`, or with a `trigger` one entry of `dependentRequired`.
struct Required {
  std::vector<std::string> names{};
  std::optional<std::string> trigger{};
};

struct DependentSchema {
  std::string trigger;
  const Node* schema;
};

struct PropertyNames {
  const Node* schema;
};

/// `$ref`, `$dynamicRef`, or one entry of `allOf`.
struct Also {
  const Node* schema = nullptr;
  /// If not empty, the outermost resource in use that has this dynamic anchor supplies the schema instead.
  std::string dynamic_anchor{};
};

/// `anyOf` and `oneOf`.
struct Alternatives {
  std::vector<const Node*> branches;
  bool only_one;
  /// Only for `oneOf`.
  std::string shown;
};

struct Not {
  const Node* schema;
  std::string shown;
};

struct Conditional {
  const Node* condition;
  const Node* then;
  const Node* otherwise;
};

/// `unevaluatedItems` and `unevaluatedProperties`.
struct Unevaluated {
  Json::value_t of;
  const Node* schema;
};

using Keyword =
    std::variant<Never, Skipped, Type, Choice, Bound, MultipleOf, Size, Pattern, UniqueItems, Items, Contains, Members,
                 Required, DependentSchema, PropertyNames, Also, Alternatives, Not, Conditional, Unevaluated>;

/// The root, or a subschema with an `$id` of its own.
struct Resource {
  std::unordered_map<std::string, const Node*> dynamic_anchors{};
};

struct Node {
  /// Any Unevaluated come last.
  std::vector<Keyword> keywords{};
  const Resource* resource = nullptr;
  /// OpenAPI 3.0's `nullable`: null passes, whatever the keywords say.
  bool nullable = false;

  /// Its first keyword of a kind, or null.
  template <class Kind>
  const Kind* find() const {
    for (const Keyword& keyword : keywords) {
      if (const auto* found = std::get_if<Kind>(&keyword)) return found;
    }
    return nullptr;
  }
};

struct Graph {
  /// The first is the root.
  std::deque<Node> nodes{};
  std::deque<Resource> resources{};
  std::vector<std::string> warnings{};
  bool has_dynamic_references = false;
};

/// Whether `$schema` names draft 7 or an earlier one.
bool names_draft_7(const Json& source);

/// Fills an empty graph. Throws std::invalid_argument.
void compile(const Json& source, Patterns patterns, Graph& graph);

}  // namespace toolcell::schema
