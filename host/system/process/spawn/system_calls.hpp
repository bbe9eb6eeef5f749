#pragma once

#include "process/plan.hpp"

namespace toolcell::process {

/// Refuses this process and its descendants, for good, the system calls that reach past mounts and Landlock rules.
void restrict_system_calls(const Plan::Switches& switches);

}  // namespace toolcell::process
