#pragma once

#include <optional>
#include <string>

#include <toolcell/mcp.hpp>

#include "mcp/config/variables.hpp"

namespace toolcell::mcp::config {

/// Reads one entry of an `mcpServers` object. Gives nothing for a server that is disabled or cannot be used here.
/// Throws std::invalid_argument if the entry is malformed.
std::optional<McpServer> read_server_entry(const std::string& name, Json fields, const Source& source,
                                           Warnings& warnings);

}  // namespace toolcell::mcp::config
