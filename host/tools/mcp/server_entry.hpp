#pragma once

#include <optional>
#include <string>

#include <toolcell/mcp.hpp>

namespace toolcell::mcp {

/// Reads one entry of an `mcpServers` object, and adds its warnings and the files that it names to `config`. Gives
/// nothing for a server that is disabled or cannot be used here. Throws std::invalid_argument if it is malformed.
std::optional<McpServer> read_server_entry(const std::string& name, Json fields, const McpConfigOptions& options,
                                           McpConfig& config);

}  // namespace toolcell::mcp
