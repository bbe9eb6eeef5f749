#include "mcp/server.hpp"

#include "base/concat.hpp"
#include "mcp/requests.hpp"

namespace toolcell::mcp {
namespace {

using std::chrono::milliseconds;

/// Some legacy servers ignore `server/discover`.
constexpr milliseconds time_to_discover{3000};
/// For a server that has left a request unanswered to show that it is not hung.
constexpr milliseconds time_to_answer_ping{5000};
/// For which a result is held back while the tools that its call has changed are listed.
constexpr milliseconds time_to_list_again{1000};
/// A list that is stale at once would otherwise be fetched after every call.
constexpr milliseconds shortest_list_lifetime{30'000};
/// How often the tools are listed in a row, before a server that keeps changing them has to wait.
constexpr int max_listings_in_a_row = 3;
constexpr milliseconds first_pause{1000};
constexpr milliseconds longest_pause_between_starts = std::chrono::minutes(5);

}  // namespace

Server::Server(McpServer config, std::shared_ptr<const ClientContext> client)
    : config_(std::move(config)), context_(std::make_shared<ServerContext>(std::move(client), config_)) {
  if (const auto* program = std::get_if<McpProgram>(&config_.transport)) trusted_ = trust_program(*program);
}

Awaitable<McpListing> Server::start(Registry registry) {
  tools_.emplace(std::move(registry));
  std::string error;
  try {
    co_await make_ready(stop_.get_token());
  } catch (const std::exception&) {
    error = explain_thrown(connection_).what();
    start_task(context_->client().executor, keep_trying_to_start(shared_from_this()));
  }
  has_started_ = true;
  co_return listing(std::move(error));
}

/// A server that has never started has no tools, so there is no call for which it would be started again.
Awaitable<> Server::keep_trying_to_start(std::shared_ptr<Server> self) {
  const std::stop_token stop = self->stop_.get_token();
  for (milliseconds wait = first_pause;; wait = std::min(2 * wait, longest_pause_between_starts)) {
    co_await sleep_for(wait, stop);
    try {
      co_return co_await self->make_ready(stop);
    } catch (const ToolError&) {
      continue;
    }
  }
}

void Server::stop() {
  stop_.request_stop();
  if (tools_) tools_->clear();
  if (connection_) connection_->fail_all(unavailable("has been disconnected"));
}

Awaitable<Json> Server::call(const RemoteTool& tool, Json arguments, CallContext context) {
  ConnectionPtr connection;
  try {
    if (attempt_ || connection_->failure() || connection_->may_be_hung()) co_await make_ready(context.stop);
    connection = connection_;
    const auto operation =
        std::make_shared<Operation>(RequestDeadline(config_.call_timeout, config_.max_call_time), context);
    Json result = co_await call_tool(*connection, tool, std::move(arguments), operation);
    if (Clock::now() >= list_expiry_) note_tools_changed();
    // If the call has brought new tools, the next script will expect them.
    if (is_listing_)
      co_await changed_.wait([this] { return !is_listing_; }, Clock::now() + time_to_list_again, context.stop);
    co_return result;
  } catch (const std::exception&) {
    throw explain_thrown(connection);
  }
}

OperationPtr Server::new_operation(milliseconds time) const {
  return std::make_shared<Operation>(RequestDeadline(time), CallContext{.stop = stop_.get_token()});
}

ToolError Server::explain_thrown(const ConnectionPtr& connection) const {
  const auto explained = [&](const Failure& failure) {
    return explain(failure, config_.name, connection ? connection->log() : "", context_->secrets());
  };
  try {
    throw;
  } catch (const ToolError& error) {
    return error;
  } catch (const Failure& failure) {
    return explained(failure);
  } catch (const std::exception& error) {
    // A wait has been stopped, or the system is short of something.
    if (stop_.stop_requested()) return explained(unavailable("has been disconnected"));
    const Failure otherwise = unavailable(concat("could not be used: ", error.what()));
    return explained(connection ? connection->failure().value_or(otherwise) : otherwise);
  }
}

Awaitable<> Server::make_ready(std::stop_token stop) {
  throw_if_stopped(stop_.get_token());
  if (!attempt_) {
    attempt_ = std::make_shared<Attempt>();
    start_task(context_->client().executor, attempt(shared_from_this()));
  }
  const std::shared_ptr<Attempt> awaited = attempt_;
  co_await changed_.wait([&] { return awaited->ended; }, never, stop);
  if (awaited->error) throw ToolError(*awaited->error);
}

Awaitable<> Server::attempt(std::shared_ptr<Server> self) {
  try {
    const bool is_usable = co_await self->is_responsive();
    if (!is_usable) {
      const OperationPtr operation = self->new_operation(self->config_.start_timeout);
      self->info_ = co_await self->handshake(operation);
      if (self->connection_->is_modern() && self->info_.announces_changes)
        start_task(self->context_->client().executor, subscribe(self->connection_));
      co_await self->list(self->connection_, operation);
    }
  } catch (const std::exception&) {
    self->attempt_->error = self->explain_thrown(self->connection_);
    self->is_legacy_ = false;
    if (self->connection_) self->connection_->fail_all(unavailable("did not start"));
  }
  std::exchange(self->attempt_, nullptr)->ended = true;
  self->changed_.notify();
  if (self->list_is_stale_) self->note_tools_changed();
}

Awaitable<bool> Server::is_responsive() {
  const ConnectionPtr connection = connection_;
  if (!connection) co_return false;
  const std::string method = connection->is_modern() ? "server/discover" : "ping";
  const OperationPtr operation = new_operation(std::min(time_to_answer_ping, config_.call_timeout));
  try {
    co_await connection->request(method, Json::object(), operation);
    co_return true;
  } catch (const Failure&) {
    connection->fail_all(unavailable("stopped answering, and has been restarted"));
    co_return false;
  }
}

Awaitable<> Server::open(OperationPtr operation) {
  throw_if_stopped(stop_.get_token());
  const auto* endpoint = std::get_if<McpEndpoint>(&config_.transport);
  auto transport = trusted_ ? stdio_transport(std::get<McpProgram>(config_.transport), *trusted_,
                                              context_->client().options.helper_dir)
                            : http_transport(*endpoint);
  connection_ =
      std::make_shared<Connection>(std::move(transport), context_, endpoint != nullptr, [weak = weak_from_this()] {
        if (const auto self = weak.lock()) self->note_tools_changed();
      });
  co_await connection_->open(operation->context.stop);
}

Awaitable<ServerInfo> Server::handshake(OperationPtr operation) {
  co_await open(operation);
  if (is_legacy_) co_return co_await initialize(*connection_, operation);

  std::optional<ServerInfo> info;
  try {
    info = co_await discover(*connection_, new_operation(std::min(time_to_discover, config_.start_timeout / 2)));
  } catch (const Failure&) {
    if (!connection_->failure()) throw;
  }
  if (info) co_return std::move(*info);
  const bool was_silent = connection_->may_be_hung();
  // Some legacy servers exit if anything comes before `initialize`.
  if (connection_->failure()) co_await open(operation);

  std::exception_ptr refusal;
  try {
    ServerInfo legacy = co_await initialize(*connection_, operation);
    is_legacy_ = true;
    co_return legacy;
  } catch (const Failure& failure) {
    if (!was_silent || failure.kind() == Failure::Kind::timeout) throw;
    refusal = std::current_exception();
  }
  // The silence may have been a slow start: of a legacy server that has now exited, or of a modern one.
  if (connection_->failure()) {
    is_legacy_ = true;
    co_return co_await handshake(operation);
  }
  info = co_await discover(*connection_, operation);
  if (!info) std::rethrow_exception(refusal);
  co_return std::move(*info);
}

Awaitable<> Server::list(ConnectionPtr connection, OperationPtr operation) {
  ListedTools listed;
  list_is_stale_ = info_.has_tools;
  for (int count = 0; list_is_stale_ && count < max_listings_in_a_row; ++count) {
    list_is_stale_ = false;
    listed = co_await list_tools(*connection, operation);
  }
  throw_if_stopped(stop_.get_token());
  const bool expires = listed.lifetime && !info_.announces_changes;
  list_expiry_ = expires ? Clock::now() + std::max(*listed.lifetime, shortest_list_lifetime) : never;

  Json instructions = info_.instructions;
  context_->secrets().redact(instructions);
  const ToolListing offer{std::move(listed.entries), instructions.get<std::string>(),
                          connection->has_routing_headers()};
  if (tools_ && tools_->update(config_, offer)) announce("");
}

void Server::note_tools_changed() {
  list_is_stale_ = true;
  if (attempt_ || is_listing_ || connection_->failure()) return;
  is_listing_ = true;
  start_task(context_->client().executor, list_again(shared_from_this()));
}

Awaitable<> Server::list_again(std::shared_ptr<Server> self) {
  const ConnectionPtr connection = self->connection_;
  self->list_expiry_ = never;
  try {
    co_await self->list(connection, self->new_operation(self->config_.start_timeout));
    if (self->list_is_stale_) co_await sleep_for(first_pause, self->stop_.get_token());
  } catch (const std::exception&) {
    // The old list stays, and a later call has it fetched again.
    self->list_expiry_ = Clock::now() + shortest_list_lifetime;
    if (!connection->failure()) self->announce(self->explain_thrown(connection).what());
  }
  self->is_listing_ = false;
  self->changed_.notify();
  if (self->list_is_stale_) self->note_tools_changed();
}

Awaitable<> Server::subscribe(ConnectionPtr connection) {
  Json params;
  params["notifications"]["toolsListChanged"] = true;
  const auto operation = std::make_shared<Operation>(RequestDeadline(milliseconds::max()));
  for (milliseconds wait = first_pause;; wait = std::min(2 * wait, longest_pause)) {
    const Clock::time_point began = Clock::now();
    try {
      const Json response = co_await connection->request("subscriptions/listen", params, operation);
      if (response.contains("error")) co_return;
    } catch (const Failure&) {
      if (connection->failure()) co_return;
    }
    if (Clock::now() - began > longest_pause) wait = first_pause;
    co_await sleep_for(wait, connection->failed());
  }
}

McpListing Server::listing(std::string error) const {
  McpListing listing = tools_ ? tools_->listing() : McpListing();
  listing.server = config_.name;
  listing.error = std::move(error);
  return listing;
}

void Server::announce(std::string error) const {
  const auto& on_listing = context_->client().options.on_listing;
  if (has_started_ && on_listing) on_listing(listing(std::move(error)));
}

}  // namespace toolcell::mcp
