#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace toolcell {

/// What is wrong with `text`, unless it is one JSON value in UTF-8, at most `max_depth` levels deep and without a lone
/// surrogate or a number that is too large for a double. It builds no value, and never quotes the text.
std::optional<std::string> json_fault(std::string_view text, std::size_t max_depth);

}  // namespace toolcell
