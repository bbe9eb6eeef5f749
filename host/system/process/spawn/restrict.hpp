#pragma once

#include "process/plan.hpp"

namespace toolcell::process {

/// Puts the plan's Landlock rules and socket filter on this process and its descendants, for good.
void restrict_self(const Plan& plan);

}  // namespace toolcell::process
