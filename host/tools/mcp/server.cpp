#include "mcp/server.hpp"

#include <set>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "mcp/config/tool_rules.hpp"

namespace toolcell::mcp {
namespace {

using std::chrono::milliseconds;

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

/// The first may be followed by one for a further scope.
constexpr int max_logins_at_start = 2;
/// After a failure that may be temporary, where the server does not say how long to wait.
constexpr int max_unprompted_retries = 2;
constexpr milliseconds shortest_retry_pause{250};

/// How long to wait before trying to start once more, or nothing if there is no point.
std::optional<milliseconds> pause_before_retry(const Failure& failure, int earlier_retries) {
  if (failure.kind() != Failure::Kind::http_error || !is_temporary_status(failure.number())) return std::nullopt;
  if (failure.retry_after) return std::max<milliseconds>(*failure.retry_after, shortest_retry_pause);
  if (earlier_retries >= max_unprompted_retries) return std::nullopt;
  return shortest_retry_pause * (1 << earlier_retries);
}

std::shared_ptr<TokenSource> token_source_for(const McpServer& config, const std::shared_ptr<ServerContext>& context,
                                              const std::stop_token& stop, bool fresh_login) {
  const auto* endpoint = std::get_if<McpEndpoint>(&config.transport);
  if (endpoint == nullptr || http::find_header({endpoint->headers.begin(), endpoint->headers.end()}, "Authorization"))
    return nullptr;
  if (endpoint->get_token) return harness_tokens(config, context, stop);
  return endpoint->oauth ? oauth_tokens(config, context, stop, fresh_login) : nullptr;
}

std::vector<std::string> warnings_of_missing_tools(const McpServer& server, const std::vector<Json>& entries) {
  std::set<std::string> names;
  for (const Json& entry : entries) names.emplace(text_field(entry, "name"));
  return config::missing_tools(concat("MCP server `", server.name, '`'), server.expected_tools, names);
}

}  // namespace

Server::Server(McpServer config, std::shared_ptr<const ClientContext> client, bool fresh_login)
    : config_(std::move(config)),
      context_(std::make_shared<ServerContext>(std::move(client), config_)),
      tokens_(token_source_for(config_, context_, stop_.get_token(), fresh_login)),
      connector_(config_, context_, tokens_),
      needs_login_(fresh_login) {}

Awaitable<McpListing> Server::start(Registry registry) {
  tools_.emplace(std::move(registry));
  std::string error;
  try {
    co_await make_ready(/*may_ask_user=*/true, stop_.get_token());
  } catch (const std::exception&) {
    error = explain_thrown(connector_.connection()).what();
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
      co_return co_await self->make_ready(/*may_ask_user=*/false, stop);
    } catch (const ToolError&) {
      continue;
    }
  }
}

void Server::stop() {
  stop_.request_stop();
  if (tools_) tools_->clear();
  connector_.close_all(unavailable("has been disconnected"));
}

Awaitable<std::string> Server::call(const RemoteTool& tool, Json arguments, CallContext context) {
  ConnectionPtr used;
  try {
    std::string result = co_await send_call(tool, std::move(arguments), context, used);
    if (Clock::now() >= list_expiry_) note_tools_changed();
    // If the call has brought new tools, the next script will expect them.
    if (is_listing_)
      co_await listing_ended_.wait([this] { return !is_listing_; }, Clock::now() + time_to_list_again, context.stop);
    co_return result;
  } catch (const std::exception&) {
    throw explain_thrown(used);
  }
}

/// A call that the server has refused without running it is sent once more: in a new session, or after a login.
Awaitable<std::string> Server::send_call(const RemoteTool& tool, Json arguments, const CallContext& context,
                                         ConnectionPtr& used) {
  Json params = call_params(tool, std::move(arguments));
  bool has_renewed_session = false;
  std::optional<oauth::Challenge> challenge;
  while (true) {
    const ConnectionPtr& latest = connector_.connection();
    if (starting_.is_running() || !latest->is_usable() || latest->may_be_hung())
      co_await make_ready(/*may_ask_user=*/true, context.stop);
    used = connector_.connection();
    const auto operation =
        std::make_shared<Operation>(RequestDeadline(config_.call_timeout, config_.max_call_time), context);
    try {
      co_return co_await call_tool(*used, tool, params, operation);
    } catch (const Failure& failure) {
      if (failure.needs_new_session && !std::exchange(has_renewed_session, true)) continue;
      if (challenge || !can_log_in(failure, /*may_ask_user=*/true)) throw;
      challenge = failure.challenge;
    }
    co_await tokens_->log_in(challenge.value_or(oauth::Challenge()), context.stop);
  }
}

bool Server::can_log_in(const Failure& failure, bool may_ask_user) const {
  return failure.challenge && tokens_ && tokens_->can_log_in(may_ask_user);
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

Awaitable<> Server::make_ready(bool may_ask_user, std::stop_token stop) {
  throw_if_stopped(stop_.get_token());
  co_await starting_.join(shared_from_this(), check_or_restart(may_ask_user), stop);
}

Awaitable<> Server::check_or_restart(bool may_ask_user) {
  try {
    const bool is_usable = co_await is_responsive();
    if (!is_usable) co_await restart(may_ask_user);
  } catch (const std::exception&) {
    const std::exception_ptr explained = std::make_exception_ptr(explain_thrown(connector_.connection()));
    connector_.abandon();
    std::rethrow_exception(explained);
  }
  list_again_if_stale();
}

Awaitable<bool> Server::is_responsive() {
  const ConnectionPtr connection = connector_.connection();
  if (!connection || !connection->is_usable()) co_return false;
  const std::string method = connection->is_modern() ? "server/discover" : "ping";
  const OperationPtr operation = new_operation(std::min(time_to_answer_ping, config_.call_timeout));
  try {
    co_await connection->request(method, Json::object(), operation);
    co_return true;
  } catch (const Failure& failure) {
    // Other calls may still get their answers.
    if (failure.challenge || failure.lacks_token || failure.needs_new_session) co_return connection->is_usable();
    connection->fail_all(unavailable("stopped answering, and has been restarted"));
    co_return false;
  }
}

Awaitable<> Server::restart(bool may_ask_user) {
  if (needs_login_ && !(tokens_ && tokens_->can_log_in(may_ask_user)))
    throw unavailable("does not log in by OAuth: it is a program, has a token of its own, or has OAuth turned off");
  OperationPtr operation = new_operation(config_.start_timeout);
  for (int logins = 0, retries = 0;;) {
    oauth::Challenge challenge;
    std::optional<milliseconds> pause;
    try {
      co_await connect_and_list(operation);
      if (!needs_login_) co_return;
    } catch (const Failure& failure) {
      pause = pause_before_retry(failure, retries++);
      const bool can_wait = pause && Clock::now() + *pause < operation->deadline.time();
      const bool will_log_in = can_log_in(failure, may_ask_user) && logins++ < max_logins_at_start;
      if (!can_wait && !will_log_in) throw;
      challenge = failure.challenge.value_or(challenge);
    }
    connector_.abandon();
    if (pause) {
      co_await sleep_for(*pause, stop_.get_token());
    } else {
      co_await tokens_->log_in(challenge, stop_.get_token());
      needs_login_ = false;
      operation = new_operation(config_.start_timeout);
    }
  }
}

Awaitable<> Server::connect_and_list(OperationPtr operation) {
  const std::function<void()> on_tools_changed = [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->note_tools_changed();
  };
  info_ = co_await connector_.connect(operation, on_tools_changed);
  const ConnectionPtr connection = connector_.connection();
  if (connection->is_modern() && info_.announces_changes)
    start_task(context_->client().executor, subscribe(connection));
  co_await list(connection, operation);
}

/// Some servers that have tools do not declare the capability.
Awaitable<ListedTools> Server::fetch_list(Connection& connection, OperationPtr operation) {
  if (info_.has_tools) co_return co_await list_tools(connection, operation);
  try {
    ListedTools listed = co_await list_tools(connection, new_operation(time_to_answer_ping));
    info_.has_tools = !listed.entries.empty();
    co_return listed;
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::protocol_error && failure.kind() != Failure::Kind::timeout) throw;
    why_no_tools_ =
        failure.number() == error_code::method_not_found ? "" : concat(": ", explain_thrown(nullptr).what());
    co_return ListedTools();
  }
}

Awaitable<> Server::list(ConnectionPtr connection, OperationPtr operation) {
  ListedTools listed;
  list_is_stale_ = true;
  for (int count = 0; list_is_stale_ && count < max_listings_in_a_row; ++count) {
    list_is_stale_ = false;
    listed = co_await fetch_list(*connection, operation);
  }
  throw_if_stopped(stop_.get_token());
  const bool expires = listed.lifetime && !info_.announces_changes;
  list_expiry_ = expires ? Clock::now() + std::max(*listed.lifetime, shortest_list_lifetime) : never;
  warnings_ = warnings_of_missing_tools(config_, listed.entries);
  if (listed.entries.empty() && !info_.has_tools)
    warnings_ = {concat("MCP server `", config_.name, "` offers no tools", why_no_tools_)};

  Json instructions = info_.instructions;
  context_->secrets().redact(instructions);
  const ToolListing offered{std::move(listed.entries), instructions.get<std::string>(),
                            connection->has_routing_headers()};
  if (tools_ && tools_->update(config_, offered)) announce("");
}

void Server::note_tools_changed() {
  list_is_stale_ = true;
  if (!starting_.is_running()) list_again_if_stale();
}

void Server::list_again_if_stale() {
  if (!list_is_stale_ || is_listing_ || !connector_.connection()->is_usable()) return;
  is_listing_ = true;
  start_task(context_->client().executor, list_again(shared_from_this()));
}

Awaitable<> Server::list_again(std::shared_ptr<Server> self) {
  const ConnectionPtr connection = self->connector_.connection();
  self->list_expiry_ = never;
  try {
    co_await self->list(connection, self->new_operation(self->config_.start_timeout));
    if (self->list_is_stale_) co_await sleep_for(first_pause, self->stop_.get_token());
  } catch (const std::exception&) {
    // The old list stays, and a later call has it fetched again.
    self->list_expiry_ = Clock::now() + shortest_list_lifetime;
    if (connection->is_usable()) self->announce(self->explain_thrown(connection).what());
  }
  self->is_listing_ = false;
  self->listing_ended_.notify();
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
  listing.warnings.insert(listing.warnings.end(), warnings_.begin(), warnings_.end());
  return listing;
}

void Server::announce(std::string error) const {
  const auto& on_listing = context_->client().options.on_listing;
  if (has_started_ && on_listing) on_listing(listing(std::move(error)));
}

}  // namespace toolcell::mcp
