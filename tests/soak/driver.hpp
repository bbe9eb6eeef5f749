#pragma once

#include <cstddef>
#include <filesystem>
#include <random>

#include <toolcell/host.hpp>

#include "killer.hpp"
#include "ledger.hpp"

namespace toolcell::soak {

/// Runs `cells` random scripts, one after another and in one session after another. It disturbs some, and checks what
/// becomes of each.
void drive(const Host& host, const Killer& killer, Ledger& ledger, const std::filesystem::path& workspace,
           std::size_t cells, std::mt19937 random);

}  // namespace toolcell::soak
