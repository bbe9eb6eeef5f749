#pragma once

// Changing bytes seldom turns JSON into other JSON, so most changes are made to the value.

#include <string>
#include <string_view>

namespace toolcell::fuzz {

/// `text` with one part removed, added or replaced, perhaps by a part of `donor`. Empty unless both are
/// JSON.
std::string mutate_json(std::string_view text, std::string_view donor, unsigned seed);

}  // namespace toolcell::fuzz
