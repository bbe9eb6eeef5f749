#pragma once

// The names and numbers of the Model Context Protocol, for the client and the server alike.

#include <algorithm>
#include <array>
#include <string_view>

namespace toolcell::mcp {

/// The revision without a handshake, in which each request describes itself.
inline constexpr std::string_view modern_version = "2026-07-28";
/// The revisions that start with `initialize`, newest first.
inline constexpr auto legacy_versions =
    std::to_array<std::string_view>({"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"});

constexpr bool is_legacy_version(std::string_view version) {
  return std::ranges::find(legacy_versions, version) != legacy_versions.end();
}

/// Keys of `_meta`.
namespace meta_key {
inline constexpr const char* protocol_version = "io.modelcontextprotocol/protocolVersion";
inline constexpr const char* client_capabilities = "io.modelcontextprotocol/clientCapabilities";
inline constexpr const char* client_info = "io.modelcontextprotocol/clientInfo";
inline constexpr const char* server_info = "io.modelcontextprotocol/serverInfo";
inline constexpr const char* progress_token = "progressToken";
}  // namespace meta_key

/// Names of HTTP headers.
namespace header_name {
inline constexpr const char* protocol_version = "MCP-Protocol-Version";
inline constexpr const char* session_id = "Mcp-Session-Id";
inline constexpr const char* method = "Mcp-Method";
inline constexpr const char* name = "Mcp-Name";
/// Is followed by a property's `x-mcp-header`.
inline constexpr const char* parameter_prefix = "Mcp-Param-";
}  // namespace header_name

/// The `code` of a JSON-RPC error.
namespace error_code {
inline constexpr int parse_error = -32700;
inline constexpr int invalid_request = -32600;
inline constexpr int method_not_found = -32601;
inline constexpr int invalid_params = -32602;
inline constexpr int internal_error = -32603;
/// Its `data.elicitations` are pages that the user must visit first.
inline constexpr int url_elicitation_required = -32042;
// Only the modern revision has the next two.
inline constexpr int header_mismatch = -32020;
inline constexpr int unsupported_version = -32022;
}  // namespace error_code

}  // namespace toolcell::mcp
