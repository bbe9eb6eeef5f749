#pragma once

#include <memory>
#include <optional>

#include "mcp/connection.hpp"
#include "mcp/connector.hpp"
#include "mcp/registered_tools.hpp"
#include "mcp/requests.hpp"
#include "mcp/shared_task.hpp"

namespace toolcell::mcp {

/// One configured server, through all its restarts. Whoever awaits a member must keep it alive.
class Server : public std::enable_shared_from_this<Server> {
 public:
  /// With `fresh_login`, the user logs in at the start, whether or not the server asks for it.
  Server(McpServer config, std::shared_ptr<const ClientContext> client, bool fresh_login);

  /// Starts the server and registers its tools. If that fails, it goes on trying by itself.
  Awaitable<McpListing> start(Registry registry);
  /// Gives the result as JSON text. Throws ToolError.
  Awaitable<std::string> call(const RemoteTool& tool, Json arguments, CallContext context);
  /// Takes the tools away, and ends the server and all that waits for it.
  void stop();

 private:
  using ConnectionPtr = std::shared_ptr<Connection>;

  OperationPtr new_operation(std::chrono::milliseconds time) const;
  /// The current exception, as scripts see it.
  ToolError explain_thrown(const ConnectionPtr& connection) const;
  bool can_log_in(const Failure& failure, bool may_ask_user) const;

  Awaitable<std::string> send_call(const RemoteTool& tool, Json arguments, const CallContext& context,
                                   ConnectionPtr& used);

  static Awaitable<> keep_trying_to_start(std::shared_ptr<Server> self);
  Awaitable<> make_ready(bool may_ask_user, std::stop_token stop);
  Awaitable<> check_or_restart(bool may_ask_user);
  Awaitable<bool> is_responsive();
  Awaitable<> restart(bool may_ask_user);
  Awaitable<> connect_and_list(OperationPtr operation);

  Awaitable<ListedTools> fetch_list(Connection& connection, OperationPtr operation);
  Awaitable<> list(ConnectionPtr connection, OperationPtr operation);
  void note_tools_changed();
  void list_again_if_stale();
  static Awaitable<> list_again(std::shared_ptr<Server> self);
  static Awaitable<> subscribe(ConnectionPtr connection);
  McpListing listing(std::string error) const;
  void announce(std::string error) const;

  McpServer config_;
  std::stop_source stop_;
  std::shared_ptr<ServerContext> context_;
  /// Null for a server that takes no tokens from us.
  std::shared_ptr<TokenSource> tokens_;
  Connector connector_;
  ServerInfo info_;
  std::optional<RegisteredTools> tools_;
  /// About the list as a whole.
  std::vector<std::string> warnings_;
  std::string why_no_tools_;
  bool needs_login_;
  bool has_started_ = false;
  SharedTask starting_;
  bool is_listing_ = false;
  bool list_is_stale_ = false;
  Time list_expiry_ = never;
  Condition listing_ended_;
};

}  // namespace toolcell::mcp
