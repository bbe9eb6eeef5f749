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

/// Whether to_items() would cut any text to fit this budget.
bool exceeds_budget(const std::vector<HeldEntry>& held, std::size_t max_tokens);

struct UncutText {
  /// The texts, joined by line breaks.
  std::string text{};
  /// What there had been no room to hold. The text has a mark in its place.
  std::size_t lost_bytes = 0;
};
UncutText uncut_text(const std::vector<HeldEntry>& held);

}  // namespace toolcell::cells
