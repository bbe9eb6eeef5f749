#pragma once

// Finding out which era of the protocol a server speaks, and what it offers.

#include <optional>
#include <string>

#include "mcp/connection.hpp"

namespace toolcell::mcp {

struct ServerInfo {
  std::string instructions{};
  bool has_tools = false;
  bool announces_changes = false;
};

/// Adds to the `_meta` of a modern request what each must have.
void describe_client(Json& meta, Json capabilities);

/// Gives nothing if the server is not modern, or does not say so in time. Throws Failure if it is no use to go on.
Awaitable<std::optional<ServerInfo>> discover(Connection& connection, OperationPtr operation);

/// The legacy handshake. Throws Failure.
Awaitable<ServerInfo> initialize(Connection& connection, OperationPtr operation);

}  // namespace toolcell::mcp
