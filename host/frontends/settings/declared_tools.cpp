#include "settings/declared_tools.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "shell/command_tool.hpp"

namespace toolcell::settings {
namespace {

Tool make_tool(DeclaredTool declared, const Limits& limits, const ClientHandler& on_client_call) {
  if (!declared.command) return client_tool(std::move(declared.spec), on_client_call);
  return shell::command_tool(std::move(declared.spec), {.command = std::move(declared.command->argv),
                                                        .folder = std::move(declared.command->folder),
                                                        .max_output_bytes = limits.value_bytes});
}

}  // namespace

DeclaredTools make_tools(ToolList list, const Limits& limits, const ClientHandler& on_client_call) {
  DeclaredTools made;
  for (DeclaredTool& declared : list.tools)
    made.tools.push_back(make_tool(std::move(declared), limits, on_client_call));
  for (Json& entry : list.other_entries)
    (text_field(entry, "type") == "openapi" ? made.api_entries : made.other_entries).push_back(std::move(entry));
  for (const Json& entry : made.other_entries) {
    if (text_field(entry, "type") != "mcp") continue;
    if (entry.contains("connector_id") || entry.contains("tunnel_id")) {
      made.warnings.push_back(
          concat("the mcp tool ", field(entry, "server_label").dump(), " is left out: only its provider can reach it"));
    } else {
      made.servers.push_back(read_mcp_declaration(entry));
    }
  }
  return made;
}

const Json& find_entry(std::span<const Json> entries, std::string_view type) {
  static const Json none;
  const auto found = std::ranges::find(entries, type, [](const Json& entry) { return text_field(entry, "type"); });
  return found == entries.end() ? none : *found;
}

void check_server_names(std::span<const McpServer> servers) {
  std::set<std::string_view> names;
  for (const McpServer& server : servers) {
    if (!names.insert(server.name).second)
      throw std::invalid_argument(concat("two MCP servers are named `", server.name, '`'));
  }
}

}  // namespace toolcell::settings
