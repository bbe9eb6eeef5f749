#pragma once

#include <string>
#include <vector>

#include <toolcell/host.hpp>

#include "cli/commands.hpp"

namespace toolcell::cli {

/// What the --tools files declare.
struct Declarations {
  std::vector<ToolSpec> specs{};
  /// The entries that are not functions, as they were.
  std::vector<Json> other_entries{};
};

/// Gives the host the tools of the --tools files. Those without a command go to `on_client_call`. Prints warnings, and
/// throws for a file that cannot be used.
Declarations add_declared_tools(Host& host, const SharedFlags& flags, const ClientHandler& on_client_call);

/// Rejects a call of a tool without a command, for the subcommands that have no client to hand it to.
void reject_client_call(const ToolCall& call);

/// The session that the flags ask for. Throws for a policy file that cannot be used.
SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals);

/// Has the host write its events to the --trace file, if there is one. Throws if that cannot be opened.
void trace_if_asked(Host& host, const SharedFlags& flags);

}  // namespace toolcell::cli
