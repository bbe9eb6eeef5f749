#include "mcp/server.hpp"

#include "base/concat.hpp"
#include "mcp/requests.hpp"

namespace toolcell::mcp {
namespace {

using std::chrono::milliseconds;

/// Some legacy servers ignore `server/discover`.
constexpr milliseconds time_to_discover{3000};
/// For a server that has left a request unanswered to show that it is not hung.
constexpr milliseconds time_for_sign_of_life{5000};
/// For which a result is held back while the tools that its call has changed are listed.
constexpr milliseconds time_to_list_again{1000};
/// A list that is stale at once would otherwise be fetched after every call.
constexpr milliseconds shortest_list_lifetime{30'000};
/// How often the tools are listed in a row, before a server that keeps changing them has to wait.
constexpr int max_listings_in_a_row = 3;
constexpr milliseconds first_pause{1000};
constexpr milliseconds longest_pause_between_starts = std::chrono::minutes(5);

}  // namespace

Server::Server(McpServer config, std::shared_ptr<const Harness> harness)
    : config_(std::move(config)), audience_(std::make_shared<Audience>(std::move(harness), config_)) {}

Awaitable<McpListing> Server::start(Registry registry) {
  roster_.emplace(std::move(registry));
  std::string error;
  try {
    co_await make_ready(stop_.get_token());
  } catch (const std::exception&) {
    error = explain_thrown(connection_).what();
    start_task(audience_->harness().executor, keep_trying_to_start(shared_from_this()));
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
  if (roster_) roster_->clear();
  if (connection_) connection_->fail_all(unavailable("has been disconnected"));
}

Awaitable<Json> Server::call(const RemoteTool& tool, Json arguments, CallContext context) {
  ConnectionPointer connection;
  try {
    if (attempt_ || connection_->failure() || connection_->is_in_doubt()) co_await make_ready(context.stop);
    connection = connection_;
    const auto errand = std::make_shared<Errand>(Patience(config_.call_timeout, config_.max_call_time), context);
    Json result = co_await call_tool(*connection, tool, std::move(arguments), errand);
    if (Clock::now() >= list_expiry_) note_tools_changed();
    // If the call has brought new tools, the next script will expect them.
    if (is_listing_)
      co_await changed_.wait([this] { return !is_listing_; }, Clock::now() + time_to_list_again, context.stop);
    co_return result;
  } catch (const std::exception&) {
    throw explain_thrown(connection);
  }
}

ErrandPointer Server::errand_of(milliseconds time) const {
  return std::make_shared<Errand>(Patience(time), CallContext{.stop = stop_.get_token()});
}

ToolError Server::explain_thrown(const ConnectionPointer& connection) const {
  const auto explained = [&](const Failure& failure) {
    return explain(failure, config_.name, connection ? connection->log() : "", audience_->secrets());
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
    start_task(audience_->harness().executor, attempt(shared_from_this()));
  }
  const std::shared_ptr<Attempt> awaited = attempt_;
  co_await changed_.wait([&] { return awaited->ended; }, never, stop);
  if (awaited->error) throw ToolError(*awaited->error);
}

Awaitable<> Server::attempt(std::shared_ptr<Server> self) {
  try {
    const bool is_usable = co_await self->answers_still();
    if (!is_usable) {
      const ErrandPointer errand = self->errand_of(self->config_.start_timeout);
      self->greeting_ = co_await self->greet(errand);
      if (self->connection_->is_modern() && self->greeting_.announces_changes)
        start_task(self->audience_->harness().executor, subscribe(self->connection_));
      co_await self->list(self->connection_, errand);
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

Awaitable<bool> Server::answers_still() {
  const ConnectionPointer connection = connection_;
  if (!connection) co_return false;
  const std::string method = connection->is_modern() ? "server/discover" : "ping";
  const ErrandPointer errand = errand_of(std::min(time_for_sign_of_life, config_.call_timeout));
  try {
    co_await connection->request(method, Json::object(), errand);
    co_return true;
  } catch (const Failure&) {
    connection->fail_all(unavailable("stopped answering, and has been restarted"));
    co_return false;
  }
}

Awaitable<> Server::open(ErrandPointer errand) {
  throw_if_stopped(stop_.get_token());
  const auto* endpoint = std::get_if<McpEndpoint>(&config_.transport);
  auto transport = endpoint != nullptr ? http_transport(*endpoint)
                                       : stdio_transport(std::get<McpProgram>(config_.transport),
                                                         audience_->harness().options.helper_dir);
  connection_ =
      std::make_shared<Connection>(std::move(transport), audience_, endpoint != nullptr, [weak = weak_from_this()] {
        if (const auto self = weak.lock()) self->note_tools_changed();
      });
  co_await connection_->open(errand->context.stop);
}

Awaitable<Greeting> Server::greet(ErrandPointer errand) {
  co_await open(errand);
  if (is_legacy_) co_return co_await initialize(*connection_, errand);

  std::optional<Greeting> greeting;
  try {
    greeting = co_await discover(*connection_, errand_of(std::min(time_to_discover, config_.start_timeout / 2)));
  } catch (const Failure&) {
    if (!connection_->failure()) throw;
  }
  if (greeting) co_return std::move(*greeting);
  const bool was_silent = connection_->is_in_doubt();
  // Some legacy servers exit if anything comes before `initialize`.
  if (connection_->failure()) co_await open(errand);

  std::exception_ptr refusal;
  try {
    Greeting legacy = co_await initialize(*connection_, errand);
    is_legacy_ = true;
    co_return legacy;
  } catch (const Failure& failure) {
    if (!was_silent || failure.kind() == Failure::Kind::timeout) throw;
    refusal = std::current_exception();
  }
  // The silence may have been a slow start: of a legacy server that has now exited, or of a modern one.
  if (connection_->failure()) {
    is_legacy_ = true;
    co_return co_await greet(errand);
  }
  greeting = co_await discover(*connection_, errand);
  if (!greeting) std::rethrow_exception(refusal);
  co_return std::move(*greeting);
}

Awaitable<> Server::list(ConnectionPointer connection, ErrandPointer errand) {
  ListedTools listed;
  list_is_stale_ = greeting_.has_tools;
  for (int count = 0; list_is_stale_ && count < max_listings_in_a_row; ++count) {
    list_is_stale_ = false;
    listed = co_await list_tools(*connection, errand);
  }
  throw_if_stopped(stop_.get_token());
  const bool expires = listed.lifetime && !greeting_.announces_changes;
  list_expiry_ = expires ? Clock::now() + std::max(*listed.lifetime, shortest_list_lifetime) : never;

  Json instructions = greeting_.instructions;
  audience_->secrets().blank(instructions);
  const Offer offer{std::move(listed.entries), instructions.get<std::string>(), connection->has_routing_headers()};
  if (roster_ && roster_->update(config_, offer)) announce("");
}

void Server::note_tools_changed() {
  list_is_stale_ = true;
  if (attempt_ || is_listing_ || connection_->failure()) return;
  is_listing_ = true;
  start_task(audience_->harness().executor, list_again(shared_from_this()));
}

Awaitable<> Server::list_again(std::shared_ptr<Server> self) {
  const ConnectionPointer connection = self->connection_;
  self->list_expiry_ = never;
  try {
    co_await self->list(connection, self->errand_of(self->config_.start_timeout));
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

Awaitable<> Server::subscribe(ConnectionPointer connection) {
  Json params;
  params["notifications"]["toolsListChanged"] = true;
  const auto errand = std::make_shared<Errand>(Patience(milliseconds::max()));
  for (milliseconds wait = first_pause;; wait = std::min(2 * wait, longest_pause)) {
    const Clock::time_point began = Clock::now();
    try {
      const Json response = co_await connection->request("subscriptions/listen", params, errand);
      if (response.contains("error")) co_return;
    } catch (const Failure&) {
      if (connection->failure()) co_return;
    }
    if (Clock::now() - began > longest_pause) wait = first_pause;
    co_await sleep_for(wait, connection->failed());
  }
}

McpListing Server::listing(std::string error) const {
  McpListing listing = roster_ ? roster_->listing() : McpListing();
  listing.server = config_.name;
  listing.error = std::move(error);
  return listing;
}

void Server::announce(std::string error) const {
  const auto& on_listing = audience_->harness().options.on_listing;
  if (has_started_ && on_listing) on_listing(listing(std::move(error)));
}

}  // namespace toolcell::mcp
