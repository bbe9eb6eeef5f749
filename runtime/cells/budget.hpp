#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cells/output_buffer.hpp"

namespace toolcell::cells {

/// The item by which a model learns of a failure.
std::string script_error_text(std::string_view error);

/// FifoLock held output into an observation's items: its gaps are marked and, if there is a budget, it is cut to that.
/// Models are trained on this arithmetic and these markers, so both are fixed.
std::vector<OutputItem> to_items(std::vector<HeldEntry> held, std::optional<std::size_t> max_tokens);

/// What counts against Limits::notification_bytes. By their size alone, tiny ones would take many times the limit.
std::size_t notification_cost(std::string_view text);

}  // namespace toolcell::cells
