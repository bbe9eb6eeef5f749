#pragma once

#include <span>
#include <string>
#include <vector>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

/// The tool's key in `tools`.
std::string name_in_scripts(const ToolSpec& spec);

/// The tools that scripts may call, by namespace and then by name, so that the order of `specs` has no effect.
std::vector<const ToolSpec*> script_tools_in_order(std::span<const ToolSpec> specs);

}  // namespace toolcell::catalog
