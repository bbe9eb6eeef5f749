#pragma once

#include <toolcell/json.hpp>

namespace toolcell::dispatch {

/// Whether a tool's value is a list of the Responses API's input parts, and so is meant to reach the model as it is.
bool is_input_parts(const Json& value);

/// Null if `text` is not JSON, which a client-owned tool's result need not be.
Json value_or_null(const JsonText& text);

}  // namespace toolcell::dispatch
