#pragma once

#include <filesystem>
#include <stop_token>
#include <string>

#include <toolcell/patch.hpp>
#include <toolcell/tool.hpp>

#include "patch/shell_patch.hpp"

namespace toolcell::patch {

/// `apply_patch`. Given an envelope it answers a script with `{}` and a direct call with a report, or throws
/// ToolError. Given an operation, bare or as `{operation}`, it answers `{status, output}` whether or not it worked.
Tool apply_patch_tool(const PatchWorkspace& workspace);

/// What a patch sent to `exec_command` would touch. A relative `workdir` starts from the workspace.
Intent shell_patch_intent(const PatchWorkspace& workspace, const ShellPatch& patch,
                          const std::filesystem::path& workdir);

/// Applies it and returns the `output` of `exec_command`, or throws ToolError. Blocks.
std::string apply_shell_patch(const PatchWorkspace& workspace, const ShellPatch& patch,
                              const std::filesystem::path& workdir, const std::stop_token& stop = {});

}  // namespace toolcell::patch
