#pragma once

// Observations, as the answers to Execute, Wait and Terminate.

#include <toolcell/observation.hpp>

#include "codex/rpc.hpp"

namespace toolcell::codex {

/// Each ends `rpc`: with an outcome, or with the status that stands for a refusal.
void answer_execute(Rpc& rpc, Observation seen);
void answer_wait(Rpc& rpc, Observation seen);

}  // namespace toolcell::codex
