#pragma once

#include <set>

#include <toolcell/mcp.hpp>

#include "mcp/config/fields.hpp"

namespace toolcell::mcp::config {

/// Takes the fields that say which of a server's tools are offered, to whom, and which need approval.
/// `default_approval` is a value of `require_approval`.
void take_tool_rules(Entry& entry, McpServer& server, const char* default_approval, Warnings& warnings);

/// A warning for each of the `expected` names that `owner` has no tool of. A filter that misses its tool by a letter
/// leaves that tool unguarded.
Warnings missing_tools(std::string_view owner, const std::vector<std::string>& expected,
                       const std::set<std::string>& names);

}  // namespace toolcell::mcp::config
