#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "mcp/connection.hpp"
#include "mcp/handshake.hpp"
#include "mcp/token_source.hpp"

namespace toolcell::mcp {

/// Opens connections to one server. It finds out which transport and era the server needs, and remembers them.
class Connector {
 public:
  /// `config` must outlive the connector. `tokens` may be null.
  Connector(const McpServer& config, std::shared_ptr<const ServerContext> context, std::shared_ptr<TokenSource> tokens);

  /// Makes a new connection, and performs the handshake. Throws Failure.
  Awaitable<ServerInfo> connect(OperationPtr operation, std::function<void()> on_tools_changed);
  /// The latest connection, which may have failed, or null before the first.
  const std::shared_ptr<Connection>& connection() const { return connection_; }
  /// Gives up the latest connection, and what was learnt of the server's era.
  void abandon();
  /// Fails every connection that is still open.
  void close_all(const Failure& reason);

 private:
  Awaitable<ServerInfo> handshake(OperationPtr operation);
  Awaitable<ServerInfo> handshake_over_sse(OperationPtr operation, Time deadline_to_open);
  Awaitable<ServerInfo> handshake_in_either_era(OperationPtr operation);
  Awaitable<> open(bool over_sse, Time deadline, std::stop_token stop);

  const McpServer& config_;
  /// Null for a program.
  const McpEndpoint* endpoint_;
  /// Set for a program.
  std::optional<files::TrustedProgram> trusted_;
  std::shared_ptr<const ServerContext> context_;
  std::shared_ptr<TokenSource> tokens_;
  std::function<void()> on_tools_changed_;
  std::shared_ptr<Connection> connection_;
  /// Connections whose session has ended live on until their last request has its answer.
  std::vector<std::weak_ptr<Connection>> earlier_;
  bool uses_sse_;
  bool is_legacy_ = false;
};

}  // namespace toolcell::mcp
