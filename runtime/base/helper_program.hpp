#pragma once

#include <filesystem>
#include <string_view>

namespace toolcell {

/// Finds one of the programs that the library starts. If `helper_dir` is not empty it must be there; otherwise it is
/// looked for beside the running program, then in ../libexec/toolcell, then in the toolcell that it was linked with.
/// Throws std::runtime_error, naming the paths tried.
std::filesystem::path find_helper_program(std::string_view name, const std::filesystem::path& helper_dir);

}  // namespace toolcell
