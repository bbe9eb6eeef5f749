#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace toolcell {

/// Up to three of `names` that `wanted` may be a mistake for, likeliest first.
std::vector<std::string> nearest_names(std::string_view wanted, std::vector<std::string> names);

}  // namespace toolcell
