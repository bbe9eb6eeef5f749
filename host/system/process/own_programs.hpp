#pragma once

// toolcell's own programs run outside the sandbox, and a package manager may have put them in the workspace.

#include <filesystem>

namespace toolcell::process {

/// Makes trusted files of the programs and their libraries, which check_helper_programs then checks. `helper_dir` is as
/// find_helper_program takes it.
void trust_own_programs(const std::filesystem::path& helper_dir);

}  // namespace toolcell::process
