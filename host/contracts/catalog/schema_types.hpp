#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <toolcell/json.hpp>

#include "catalog/type.hpp"

namespace toolcell::catalog {

/// The type of a schema, and the aliases that its recursive or much repeated parts became.
struct SchemaTypes {
  Type type{};
  /// The label of each is its name.
  std::vector<Type> aliases{};
};

/// Any JSON will do as `schema`; what is not understood is `unknown`. An alias is `<prefix>_<word>`, where the word
/// starts with `role` and has no underscore, so another prefix or role never gives the same name.
SchemaTypes types_of(const Json& schema, std::string_view prefix, std::string_view role);

}  // namespace toolcell::catalog
