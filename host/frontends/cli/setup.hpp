#pragma once

// From the shared flags to a host's tools and a session's options, for every subcommand.

#include <memory>
#include <string>
#include <vector>

#include <toolcell/catalog.hpp>
#include <toolcell/host.hpp>
#include <toolcell/mcp.hpp>

#include "async/clock.hpp"
#include "cli/commands.hpp"

namespace toolcell::shell {
struct SandboxReport;
}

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
  /// A message for each declared tool that has the name of a built-in one.
  std::vector<std::string> collisions{};
};

/// Writes a warning to standard error.
void print_warning(const std::string& warning);

/// Rejects a call of a tool without a command, for the subcommands that have no client to hand it to.
void reject_client_call(const ToolCall& call);

struct LoadOptions {
  /// Takes the calls of tools without a command.
  ClientHandler on_client_call = reject_client_call;
  McpOptions mcp{};
  /// MCP servers that have not started by then go on starting, and have an error in their listing.
  Time deadline = Time::max();
  Warn warn = print_warning;
};

/// Gives the host the tools of the --tools files, and those of the MCP servers there and in the --mcp-config files.
/// Throws for a file that cannot be used.
Declarations add_declared_tools(Host& host, const SharedFlags& flags, const LoadOptions& options = {});

/// A warning for each rule of the --policy file whose `tool` matches no tool, and which therefore does nothing.
std::vector<std::string> unmatched_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared);
void warn_of_unmatched_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared);

/// The flags' settings, with what their files add. Throws for a collision, or a policy file that cannot be used.
settings::SessionSettings session_settings(const SharedFlags& flags, const Declarations& declared);
/// The same, as the options that Host::open_session takes.
SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals);

/// Tries the sandbox that the flags ask for. Blocks, so the host must have a thread of its own.
shell::SandboxReport check_sandbox(const Host& host, const SharedFlags& flags);

}  // namespace toolcell::cli
