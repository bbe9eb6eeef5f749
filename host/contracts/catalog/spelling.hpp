#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace toolcell::catalog {

/// The word of `known` that `word` is a likely misspelling of. Empty if `word` is itself known.
std::optional<std::string_view> likely_meant(std::string_view word, std::span<const std::string_view> known);

}  // namespace toolcell::catalog
