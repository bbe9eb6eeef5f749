#pragma once

// What takes more than one request: listing tools page by page, and calling one that asks for input.

#include <chrono>
#include <optional>
#include <vector>

#include "mcp/connection.hpp"
#include "mcp/registered_tools.hpp"

namespace toolcell::mcp {

struct ListedTools {
  std::vector<Json> entries{};
  /// For how long the list holds, if the server says.
  std::optional<std::chrono::milliseconds> lifetime{};
};

Json call_params(const RemoteTool& tool, Json arguments);

// Both throw Failure, and can be cancelled as Condition::wait can.

Awaitable<ListedTools> list_tools(Connection& connection, OperationPtr operation);

/// Takes what call_params() made, and gives the `CallToolResult` as JSON text. After a failure, `params` are those of
/// the request that failed.
Awaitable<std::string> call_tool(Connection& connection, const RemoteTool& tool, Json& params, OperationPtr operation);

}  // namespace toolcell::mcp
