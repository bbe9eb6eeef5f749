#pragma once

#include <span>

#include <toolcell/tool_spec.hpp>

namespace toolcell::catalog {

/// A freeform tool as a function of the string `input`. A function stays as it is.
ToolSpec as_function(ToolSpec spec);

/// Adds tools to a list that write_tool_list gave. A tool whose namespace is there already joins that entry.
void append_tools(Json& list, std::span<const ToolSpec> specs, ToolFormat format);

}  // namespace toolcell::catalog
