#pragma once

#include <filesystem>
#include <stop_token>

#include <toolcell/workspace.hpp>

#include "process/process.hpp"
#include "process/sandbox.hpp"

namespace toolcell::process {

/// Chooses a back end and makes any private temporary folder, which lasts until `scope` is closed. Each back end is
/// tried out the first time that this process needs it. Only a lasting failure selects the next. Throws
/// std::runtime_error, saying why, if none works or the system is short of something.
Awaitable<Sandbox> open_sandbox(ProcessScope& scope, std::filesystem::path workspace, SandboxOptions options,
                                std::stop_token stop);

/// A bubblewrap that works and is not inside one of `projects`: `preferred` if that is given, else as for a sandbox.
/// Throws std::runtime_error, saying why, if there is none.
Awaitable<Bubblewrap> find_bubblewrap(ProcessScope& scope, std::filesystem::path preferred, Paths projects,
                                      std::stop_token stop);

}  // namespace toolcell::process
