#pragma once

#include "process/plan.hpp"

namespace toolcell::process {

/// Puts the plan's Landlock rules on this process and its descendants, for good.
void apply_landlock_rules(const Plan& plan);

}  // namespace toolcell::process
