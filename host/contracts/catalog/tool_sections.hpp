#pragma once

// The part of `exec`'s description that is about tools. Both functions take the result of script_tools_in_order.

#include <cstddef>
#include <optional>
#include <string>
#include <unordered_set>

#include "catalog/script_tools.hpp"

namespace toolcell::catalog {

/// The namespaces and then the other tools, by name alone, as far as `max_bytes` allows.
std::string tool_overview(SpecSpan tools, std::size_t max_bytes);

struct ToolSections {
  std::string text{};
  std::unordered_set<const ToolSpec*> over_budget{};
};

/// The declarations, followed by a list of the deferred tools. To stay within `max_bytes`, it defers the largest
/// namespaces, and the largest of the tools that have none.
ToolSections tool_sections(SpecSpan tools, std::optional<std::size_t> max_bytes);

}  // namespace toolcell::catalog
