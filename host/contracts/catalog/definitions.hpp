#pragma once

// The schemas that the tools of one API share. See ToolSpec::definitions.

#include <string_view>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

inline constexpr std::string_view definition_prefix = "#/$defs/";

/// The shared definition that the `$ref` of `schema` names, or null.
const SchemaDefinitions::value_type* definition_of(const Json& schema, const ToolSpec& spec);

/// `schema`, which is one of `spec`'s, with a copy in its `$defs` of each shared definition that it needs.
Json self_contained(const Json& schema, const ToolSpec& spec);

}  // namespace toolcell::catalog
