#pragma once

#include "process/plan.hpp"

namespace toolcell::process {

enum class Role { init, supervisor };

/// Serves a container's socket as its process 1, whose exit makes the kernel kill all the others. Returns in this
/// process when it is to exit, and in each fork with the descriptors of a new toolcell-spawn in place.
Role serve_as_container_init(const Plan& plan);

}  // namespace toolcell::process
