#pragma once

#include <span>
#include <string>
#include <vector>

#include <toolcell/catalog.hpp>
#include <toolcell/mcp.hpp>

namespace toolcell::settings {

/// The tools and servers in a list of declarations, from a --tools file or a line of the line protocol.
struct DeclaredTools {
  std::vector<Tool> tools{};
  /// Those of the `mcp` entries, but for servers that only a provider can reach.
  std::vector<McpServer> servers{};
  /// The `openapi` entries, whose documents have not been read.
  std::vector<Json> api_entries{};
  /// The remaining entries that are not functions, as they were.
  std::vector<Json> other_entries{};
  std::vector<std::string> warnings{};
};

/// A tool with a `command` runs it, and any other goes to `on_client_call`. Throws std::invalid_argument for an entry
/// that cannot be used.
DeclaredTools make_tools(ToolList list, const Limits& limits, const ClientHandler& on_client_call);

/// The first entry of this type, or null.
const Json& find_entry(std::span<const Json> entries, std::string_view type);

/// Throws std::invalid_argument if two servers have the same name.
void check_server_names(std::span<const McpServer> servers);

}  // namespace toolcell::settings
