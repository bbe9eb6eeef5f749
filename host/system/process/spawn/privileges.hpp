#pragma once

// What toolcell-spawn does with the capabilities that it starts with, and how it gives them up.

#include <sys/types.h>

#include "process/plan.hpp"

namespace toolcell::process {

/// Moves this process, which must be root, to a user namespace that knows only root, `user` and `group`. A capability
/// held there has no effect on the files of anybody else.
void enter_user_namespace(uid_t user, gid_t group);

/// Mounts the plan's `read_only` paths, becomes the plan's user, and gives up every capability for good. Another user
/// keeps one, by which it can still open root's files: the harness's home, toolchains and terminal.
void drop_privileges(const Plan& plan);

}  // namespace toolcell::process
