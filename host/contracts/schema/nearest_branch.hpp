#pragma once

#include <string>
#include <vector>

#include "schema/checker.hpp"
#include "schema/graph.hpp"

namespace toolcell::schema {

/// How near a value comes to a schema, judged by its type and its properties.
struct Fit {
  int score = 0;
  /// If the value is not even of the right kind: the types or values that would be.
  std::vector<std::string> expected{};
  /// If it has a property that must be a constant and is not: that member, and the constants that would do.
  const Json::object_t::value_type* wrong_tag = nullptr;
  std::vector<std::string> tags{};
};

struct NearestBranches {
  /// Those that fit best. Never empty.
  std::vector<const Node*> branches{};
  /// Their fit. It has `expected` or `wrong_tag` only if that is what all plausible branches have against the value.
  Fit fit{};
};

/// Finds which of the branches the writer of `value` most likely meant.
NearestBranches nearest_branches(Checker& checker, const std::vector<const Node*>& branches, const Json& value);

}  // namespace toolcell::schema
