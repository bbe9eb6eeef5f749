#pragma once

#include <string>
#include <vector>

#include "flags/option.hpp"

namespace toolcell::settings {

/// Sets the options that a line's fields name. Its `type` is passed over, and a field that is null counts as absent.
///
/// Returns a warning for each field that names no option. Throws std::invalid_argument, naming the field, for a bad
/// value, and for an unknown field that was probably meant for a restricting option.
std::vector<std::string> read_fields(const OptionTable& table, const Json& fields);

}  // namespace toolcell::settings
