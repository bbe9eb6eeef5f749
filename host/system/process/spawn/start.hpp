#pragma once

#include <sys/types.h>

#include "process/plan.hpp"

namespace toolcell::process {

/// Starts the plan's program as the leader of a new session, and closes this process's copies of its streams.
/// Throws the reason if the program could not be run.
pid_t start_program(Plan& plan);

}  // namespace toolcell::process
