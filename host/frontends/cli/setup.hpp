#pragma once

#include <memory>
#include <string>
#include <vector>

#include <toolcell/catalog.hpp>
#include <toolcell/host.hpp>
#include <toolcell/mcp.hpp>

#include "async/clock.hpp"
#include "cli/commands.hpp"

namespace toolcell::cli {

/// What the --tools and --mcp-config files declare.
struct Declarations {
  std::vector<ToolSpec> specs{};
  /// The entries that are not functions, as they were.
  std::vector<Json> other_entries{};
  /// One for each MCP server. Their tools are among `specs` too.
  std::vector<McpListing> mcp_listings{};
  /// The host has the servers' tools only for as long as this is kept. Null if there are no servers.
  std::shared_ptr<McpClient> mcp_client{};
  /// What to say of each declared tool that has the name of a built-in one.
  std::vector<std::string> collisions{};
};

/// A tool that runs its command, or else goes to `on_client_call`.
Tool make_tool(DeclaredTool declared, const SharedFlags& flags, const ClientHandler& on_client_call);

/// Appends the servers of the `mcp` declarations, but for those that only a provider can reach.
void add_declared_servers(const ToolList& list, std::vector<McpServer>& servers);

/// Gives the host the tools of the --tools files, and waits until `deadline` for those of the MCP servers there and in
/// the --mcp-config files. Tools without a command go to `on_client_call`. Prints warnings, and throws for a file that
/// cannot be used.
Declarations add_declared_tools(Host& host, const SharedFlags& flags, const ClientHandler& on_client_call,
                                McpOptions mcp_options = {}, Time deadline = Time::max());

/// Rejects a call of a tool without a command, for the subcommands that have no client to hand it to.
void reject_client_call(const ToolCall& call);

/// The sandbox that the flags ask for, whose roots start from the current folder. Throws for one that is missing.
SandboxOptions sandbox_options(const SharedFlags& flags);

/// What to say of each rule whose `tool` matches no tool, and which therefore does nothing.
std::vector<std::string> idle_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared);
void warn_of_idle_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared);

/// The session that the flags ask for. Throws for a collision, a missing root or a policy file that cannot be used.
SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals);

/// Has the host write its events to the --trace file, if there is one. Throws if that cannot be opened.
void trace_if_asked(Host& host, const SharedFlags& flags);

}  // namespace toolcell::cli
