#pragma once

#include <span>
#include <string>
#include <vector>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

/// Tools that someone else owns. A large catalog is too costly to copy.
using SpecList = std::vector<const ToolSpec*>;
using SpecSpan = std::span<const ToolSpec* const>;

SpecList pointers_to(std::span<const ToolSpec> specs);

/// The tool's key in `tools`.
std::string name_in_scripts(const ToolSpec& spec);

/// The tools that scripts may call, by namespace and then by name, so that the order of `specs` has no effect.
SpecList script_tools_in_order(SpecList specs);

}  // namespace toolcell::catalog
