#pragma once

#include "base/descriptor.hpp"
#include "engine/engine.hpp"
#include "protocol/messages.hpp"
#include "worker/confinement.hpp"

namespace toolcell::worker {

/// The whole life of a fork: it confines itself, warms up, runs the one script that comes over `socket`, and exits.
[[noreturn]] void run_cell(engine::Engine& engine, Confinement& confinement, const protocol::CellProfile& profile,
                           Descriptor socket);

}  // namespace toolcell::worker
