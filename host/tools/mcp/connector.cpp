#include "mcp/connector.hpp"

namespace toolcell::mcp {
namespace {

/// Some legacy servers ignore `server/discover`.
constexpr std::chrono::milliseconds time_to_discover{3000};
/// A server of Streamable HTTP may open a stream too, on which no `endpoint` event will ever come.
constexpr std::chrono::seconds time_to_reveal_sse{5};

/// Whether an endpoint whose handshake has failed so may speak the other HTTP transport.
bool may_be_other_transport(const Failure& failure) {
  if (failure.kind() != Failure::Kind::http_error)
    return failure.kind() == Failure::Kind::protocol_error || failure.kind() == Failure::Kind::bad_response;
  return failure.number() >= 400 && !failure.challenge && !is_temporary_status(failure.number());
}

/// These two statuses alone would leave the user to wonder whether the server needs the other transport.
Failure of_both_transports(const Failure& first) {
  if (first.kind() != Failure::Kind::http_error || (first.number() != 404 && first.number() != 405)) return first;
  const std::string_view words = first.what();
  return {first.kind(),
          concat("neither Streamable HTTP nor HTTP+SSE is served at its URL",
                 words.empty() ? "" : concat(" (the server said: ", words, ')')),
          first.number()};
}

}  // namespace

Connector::Connector(const McpServer& config, std::shared_ptr<const ServerContext> context,
                     std::shared_ptr<TokenSource> tokens)
    : config_(config),
      endpoint_(std::get_if<McpEndpoint>(&config.transport)),
      context_(std::move(context)),
      tokens_(std::move(tokens)),
      uses_sse_(endpoint_ != nullptr && endpoint_->sse) {
  if (endpoint_ == nullptr) trusted_ = trust_program(std::get<McpProgram>(config.transport));
}

Awaitable<ServerInfo> Connector::connect(OperationPtr operation, std::function<void()> on_tools_changed) {
  on_tools_changed_ = std::move(on_tools_changed);
  // A slow refresh must not count against the short time for `server/discover`.
  if (tokens_) co_await tokens_->token(operation->context.stop);
  std::optional<Failure> first_failure;
  try {
    co_return co_await handshake(operation);
  } catch (const Failure& failure) {
    if (endpoint_ == nullptr || !may_be_other_transport(failure)) throw;
    abandon();
    first_failure = failure;
  }
  uses_sse_ = !uses_sse_;
  try {
    if (!uses_sse_) co_return co_await handshake_in_either_era(operation);
    co_return co_await handshake_over_sse(operation,
                                          std::min(operation->deadline.time(), Clock::now() + time_to_reveal_sse));
  } catch (const Failure& failure) {
    uses_sse_ = !uses_sse_;
    // A refusal of the wrong method says less than one of the token, or than a stream that did open.
    if (failure.challenge || failure.kind() == Failure::Kind::unavailable ||
        failure.kind() == Failure::Kind::protocol_error)
      throw;
  }
  throw of_both_transports(first_failure.value_or(unavailable("did not start")));
}

void Connector::abandon() {
  is_legacy_ = false;
  if (connection_) connection_->fail_all(unavailable("did not start"));
}

void Connector::close_all(const Failure& reason) {
  for (const std::weak_ptr<Connection>& weak : earlier_) {
    if (const std::shared_ptr<Connection> earlier = weak.lock()) earlier->fail_all(reason);
  }
  if (connection_) connection_->fail_all(reason);
}

Awaitable<ServerInfo> Connector::handshake(OperationPtr operation) {
  const Time deadline = operation->deadline.time();
  return uses_sse_ ? handshake_over_sse(std::move(operation), deadline) : handshake_in_either_era(std::move(operation));
}

Awaitable<ServerInfo> Connector::handshake_over_sse(OperationPtr operation, Time deadline_to_open) {
  co_await open(/*over_sse=*/true, deadline_to_open, operation->context.stop);
  co_return co_await initialize(*connection_, operation);
}

Awaitable<ServerInfo> Connector::handshake_in_either_era(OperationPtr operation) {
  const std::stop_token stop = operation->context.stop;
  co_await open(/*over_sse=*/false, operation->deadline.time(), stop);
  if (is_legacy_) co_return co_await initialize(*connection_, operation);

  const auto probe = std::make_shared<Operation>(RequestDeadline(std::min(time_to_discover, config_.start_timeout / 2)),
                                                 operation->context);
  std::optional<ServerInfo> info = co_await discover(*connection_, probe);
  if (info) co_return std::move(*info);
  const bool was_silent = connection_->may_be_hung();
  // Some legacy servers exit if anything comes before `initialize`.
  if (connection_->failure()) co_await open(/*over_sse=*/false, operation->deadline.time(), stop);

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
    co_return co_await handshake_in_either_era(operation);
  }
  info = co_await discover(*connection_, operation);
  if (!info) std::rethrow_exception(refusal);
  co_return std::move(*info);
}

Awaitable<> Connector::open(bool over_sse, Time deadline, std::stop_token stop) {
  throw_if_stopped(stop);
  const ClientContext& client = context_->client();
  std::shared_ptr<Transport> transport;
  if (trusted_) {
    transport = stdio_transport(std::get<McpProgram>(config_.transport), *trusted_, client.options.helper_dir);
  } else {
    transport = (over_sse ? sse_transport : streamable_http_transport)(client.executor, *endpoint_, tokens_);
  }
  std::erase_if(earlier_, [](const std::weak_ptr<Connection>& earlier) { return earlier.expired(); });
  earlier_.push_back(connection_);
  connection_ = std::make_shared<Connection>(std::move(transport), context_, endpoint_ != nullptr, on_tools_changed_);
  co_await connection_->open(deadline, stop);
}

}  // namespace toolcell::mcp
