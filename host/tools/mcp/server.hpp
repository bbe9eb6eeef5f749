#pragma once

#include <memory>
#include <optional>

#include "mcp/connection.hpp"
#include "mcp/handshake.hpp"
#include "mcp/registered_tools.hpp"

namespace toolcell::mcp {

/// One configured server, through all its restarts. Whoever awaits a member must keep it alive.
class Server : public std::enable_shared_from_this<Server> {
 public:
  Server(McpServer config, std::shared_ptr<const ClientContext> client);

  /// Starts the server and registers its tools. If that fails, it goes on trying by itself.
  Awaitable<McpListing> start(Registry registry);
  /// Throws ToolError.
  Awaitable<Json> call(const RemoteTool& tool, Json arguments, CallContext context);
  /// Takes the tools away, and ends the server and all that waits for it.
  void stop();

 private:
  using ConnectionPtr = std::shared_ptr<Connection>;

  /// One attempt to get a working connection, shared by all the calls that wait for it.
  struct Attempt {
    bool ended = false;
    std::optional<ToolError> error{};
  };

  OperationPtr new_operation(std::chrono::milliseconds time) const;
  /// The current exception, as scripts see it.
  ToolError explain_thrown(const ConnectionPtr& connection) const;

  static Awaitable<> keep_trying_to_start(std::shared_ptr<Server> self);
  Awaitable<> make_ready(std::stop_token stop);
  static Awaitable<> attempt(std::shared_ptr<Server> self);
  Awaitable<bool> is_responsive();
  Awaitable<> open(OperationPtr operation);
  Awaitable<ServerInfo> handshake(OperationPtr operation);

  Awaitable<> list(ConnectionPtr connection, OperationPtr operation);
  void note_tools_changed();
  static Awaitable<> list_again(std::shared_ptr<Server> self);
  static Awaitable<> subscribe(ConnectionPtr connection);
  McpListing listing(std::string error) const;
  void announce(std::string error) const;

  McpServer config_;
  /// Set if the server is a program.
  std::optional<files::TrustedProgram> trusted_;
  std::shared_ptr<const ServerContext> context_;
  std::optional<RegisteredTools> tools_;
  ConnectionPtr connection_;
  ServerInfo info_;
  bool is_legacy_ = false;
  bool has_started_ = false;
  std::shared_ptr<Attempt> attempt_;
  bool is_listing_ = false;
  bool list_is_stale_ = false;
  Clock::time_point list_expiry_ = never;
  /// Is notified when an attempt or a listing ends.
  Condition changed_;
  std::stop_source stop_;
};

}  // namespace toolcell::mcp
