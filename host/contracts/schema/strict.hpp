#pragma once

#include <stdexcept>

#include <toolcell/json.hpp>

namespace toolcell::schema {

/// A valid schema that has no strict form. The text names the keyword and its path, and says why.
struct NotStrict : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// Rewrites a tool's parameters, or null for none, in the subset that the Responses API takes with `strict: true`:
/// objects are closed, and optional properties become required and nullable. Schema::drop_added_nulls undoes that in
/// the arguments. Throws NotStrict, or std::invalid_argument if the schema is not valid.
Json strict_schema(const Json& parameters);

}  // namespace toolcell::schema
