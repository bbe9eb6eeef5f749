#pragma once

#include <sys/types.h>

#include <vector>

namespace toolcell::testing {

std::vector<pid_t> children_of(pid_t parent);

/// Children, their children, and so on.
std::vector<pid_t> descendants_of(pid_t ancestor);

/// False once the process has ended, even if it has not been reaped.
bool is_running(pid_t pid);

}  // namespace toolcell::testing
