#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/tool_spec.hpp>

#include "catalog/type.hpp"

namespace toolcell::catalog {

/// The type of a schema, and the aliases that its recursive or much repeated parts became.
struct SchemaTypes {
  Type type{};
  /// The label of each is its name.
  std::vector<Type> aliases{};
  /// The shared definitions that these types name, by that name. They have not been converted.
  std::map<std::string, const Json*> shared{};
};

/// Converts one of `spec`'s schemas, or one of its shared definitions. Any JSON will do; what is not understood is
/// `unknown`. An alias is `<prefix>_<word>`, where the word starts with `role` and has no underscore, so another prefix
/// or role never gives the same name. A shared definition is `<namespace>_<its name>`.
SchemaTypes types_of(const Json& schema, const ToolSpec& spec, std::string_view prefix, std::string_view role);

}  // namespace toolcell::catalog
