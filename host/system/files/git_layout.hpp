#pragma once

// Where git finds settings and hooks, each of which can name a program that it runs. See gitrepository-layout(5).

#include <filesystem>

#include "files/paths.hpp"

namespace toolcell::files {

/// What git reads through a `.git`, which may be a folder, a file or a link: the folder that the file names, the main
/// repository of a linked worktree, the hooks and the included settings, wherever each is.
Paths git_control_paths(const std::filesystem::path& dot_git);

/// The `.git` of the repositories above `project`, of those directly in it, and of its submodules and linked
/// worktrees. Deeper ones are often a build's downloads, which the build must be able to replace.
Paths related_repositories(const std::filesystem::path& project);

}  // namespace toolcell::files
