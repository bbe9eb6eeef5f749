#pragma once

// toolcell's own programs run outside the sandbox, and a package manager may have put them in the workspace.

#include <filesystem>

namespace toolcell::process {

/// Makes trusted files of the programs and their libraries. `helper_dir` is as find_helper_program takes it.
void trust_own_programs(const std::filesystem::path& helper_dir);

/// Throws std::invalid_argument if a sandboxed command may have changed one of them.
void check_own_programs();

}  // namespace toolcell::process
