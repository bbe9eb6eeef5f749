#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cells/output_buffer.hpp"

namespace toolcell::cells {

/// Turns held output into an observation's items: its gaps are marked and, if there is a budget, it is cut to that.
/// Models are trained on this arithmetic and these markers, so both are fixed.
std::vector<OutputItem> to_items(std::vector<HeldEntry> held, std::optional<std::size_t> max_tokens);

}  // namespace toolcell::cells
