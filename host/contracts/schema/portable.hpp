#pragma once

// A provider refuses a whole request for one tool's schema. These rewrite a schema into what providers accept. The
// result may allow more than the original, against which arguments are still checked.

#include <optional>

#include <toolcell/json.hpp>

namespace toolcell::schema {

/// Makes `schema` accept null too.
void allow_null(Json& schema);

/// `parameters`, or null for none, as a draft 2020-12 schema of one object with `properties`. Its top level has no
/// reference or combination, and each of its arrays has `items`.
Json portable_schema(Json parameters);

/// Moves the top-level properties whose names Anthropic refuses from a portable schema into its description. Returns
/// whether there were any.
bool describe_unusual_properties(Json& portable);

/// A portable schema in the subset that Anthropic takes with `strict: true`. Constraints outside the subset move into
/// descriptions. Empty if the schema is recursive, or has a map or a value of any type.
std::optional<Json> anthropic_strict_schema(Json portable);

}  // namespace toolcell::schema
