#pragma once

#include <toolcell/mcp.hpp>

#include "mcp/config/fields.hpp"

namespace toolcell::mcp::config {

/// Takes the fields that say which of a server's tools are offered, to whom, and which need approval.
/// `default_approval` is a value of `require_approval`.
void take_tool_rules(Entry& entry, McpServer& server, const char* default_approval, Warnings& warnings);

}  // namespace toolcell::mcp::config
