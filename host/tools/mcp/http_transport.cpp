#include "mcp/http_transport.hpp"

#include <algorithm>
#include <array>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "mcp_wire/messages.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::string_view end_of_handshake = "notifications/initialized";
/// For a server to accept a message that is not a request.
constexpr std::chrono::seconds time_to_accept{30};
/// Each response takes a connection, so a server that floods the client with requests gets no more than this at once.
constexpr std::size_t max_unaccepted = 256;

/// Whether the server has refused a request for its session, and so has not run it. The protocol asks for 404, but
/// servers that follow the SDK's example answer 400.
bool refuses_session(const HttpReply& reply) {
  if (reply.status != 400 && reply.status != 404) return false;
  const Json body = message_or_null(reply.body);
  const Json& id = field(body, "id");
  if (!id.is_number() && !message_or_null(text_of(id)).is_number())
    return reply.status == 404 || lower_case(reply.body).find("session") != std::string::npos;
  // An error under the request's id may come from a tool that has run, so it must be about nothing else.
  const std::string message = lower_case(std::string(text_field(field(body, "error"), "message")));
  const auto opens_message = [&](const char* words) {
    return message.starts_with(words) || message.starts_with(concat("bad request: ", words));
  };
  return std::ranges::any_of(
      std::array{"session not found", "session expired", "session has expired", "unknown session", "invalid session id",
                 "invalid or expired session", "no valid session"},
      opens_message);
}

}  // namespace

void HttpTransport::Exchange::end_by(Time time) {
  deadline = std::min(deadline, time);
  changed.notify();
}

HttpTransport::HttpTransport(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                             std::shared_ptr<TokenSource> tokens)
    : channel(executor, endpoint, std::move(tokens)), executor_(executor) {}

void HttpTransport::send(const Json& message, Headers headers) {
  const MessageKind kind = kind_of(message);
  if (kind == MessageKind::response && exchanges_.size() > requests_.size() + max_unaccepted) return;
  const auto exchange = std::make_shared<Exchange>();
  exchange->method = text_field(message, "method");
  headers.emplace_back("Content-Type", "application/json");
  headers.emplace_back("Accept", "application/json, text/event-stream");
  exchange->request = {.method = "POST",
                       .headers = std::move(headers),
                       .body = JsonText(message).release(),
                       .repeatable = exchange->method != "tools/call"};
  if (kind == MessageKind::request) {
    exchange->id = message["id"].get<RequestId>();
    exchange->reader.on_held = [this, id = *exchange->id](std::size_t bytes) {
      if (receiver != nullptr) receiver->reserve(id, bytes);
    };
    requests_.emplace(*exchange->id, exchange);
  } else {
    exchange->deadline = Clock::now() + time_to_accept;
  }
  if (exchange->method == end_of_handshake) is_initializing_ = true;
  begin(exchange, post_in_turn(*exchange));
}

void HttpTransport::release(RequestId id, bool answered) {
  if (const auto entry = requests_.extract(id))
    entry.mapped()->end_by(answered ? Clock::now() + time_to_finish : Clock::now());
}

Awaitable<> HttpTransport::close() {
  receiver = nullptr;
  for (const ExchangePtr& exchange : exchanges_) {
    const bool is_notification = !exchange->id && exchange->request.method == "POST";
    exchange->end_by(is_notification ? Clock::now() + time_to_finish : Clock::now());
  }
  const std::stop_token unstoppable;
  co_await changed_.wait([this] { return exchanges_.empty(); }, never, unstoppable);
  on_closing();
  co_await changed_.wait([this] { return exchanges_.empty(); }, never, unstoppable);
}

void HttpTransport::begin(const ExchangePtr& exchange, Awaitable<> work) {
  exchanges_.insert(exchange);
  start_task(executor_, run(shared_from_this(), exchange, std::move(work)));
  start_task(executor_, stop_at_deadline(exchange));
}

Awaitable<> HttpTransport::run(std::shared_ptr<HttpTransport> self, ExchangePtr exchange, Awaitable<> work) {
  try {
    co_await std::move(work);
  } catch (const Failure& failure) {
    self->fail(*exchange, failure);
  } catch (const http::Error& error) {
    self->fail(*exchange, failure_of(error));
  } catch (const std::exception& error) {
    self->fail(*exchange, unavailable(concat("could not be used: ", error.what())));
  }
  if (exchange->method == end_of_handshake) {
    self->is_initializing_ = false;
    if (self->receiver != nullptr) self->on_initialized();
  }
  exchange->ended = true;
  exchange->changed.notify();
  self->exchanges_.erase(exchange);
  self->changed_.notify();
}

Awaitable<> HttpTransport::stop_at_deadline(ExchangePtr exchange) {
  const std::stop_token unstoppable;
  while (!exchange->ended && Clock::now() < exchange->deadline) {
    const Time deadline = exchange->deadline;
    co_await exchange->changed.wait([&] { return exchange->ended || exchange->deadline < deadline; }, deadline,
                                    unstoppable);
  }
  exchange->stop.request_stop();
}

Awaitable<> HttpTransport::post_in_turn(Exchange& exchange) {
  // A server may refuse a message that overtakes the end of the handshake.
  const auto may_go = [&] { return !is_initializing_ || exchange.method == end_of_handshake; };
  co_await changed_.wait(may_go, never, exchange.stop.get_token());
  co_await post(exchange);
}

void HttpTransport::fail(const Exchange& exchange, const Failure& failure) {
  if (receiver == nullptr) return;
  if (exchange.id) {
    receiver->fail(*exchange.id, failure);
  } else if (exchange.method == end_of_handshake && is_temporary_status(failure.number())) {
    // The server would refuse every later request, with an error that hides the cause.
    receiver->fail_all(failure);
  }
}

bool HttpTransport::is_awaited(const Exchange& exchange) const {
  return receiver != nullptr && exchange.id && receiver->is_awaited(*exchange.id);
}

void HttpTransport::deliver(const Exchange& exchange, const std::string& text) {
  if (receiver != nullptr) receiver->receive_text(text, exchange.id);
}

void HttpTransport::take_refusal(const Exchange& exchange, const HttpReply& reply, bool has_session) {
  if (has_session && notice_lost_session(reply)) throw session_ended(std::string(trimmed(reply.body)));
  Json message = message_or_null(reply.body);
  // With these two statuses the protocol has its own errors, though not always under the request's id.
  if (!exchange.id || (reply.status != 400 && reply.status != 404) || kind_of(message) != MessageKind::response)
    throw channel.failure_of(reply);
  message["id"] = *exchange.id;
  if (receiver != nullptr) receiver->receive(std::move(message), exchange.id);
}

bool HttpTransport::notice_lost_session(const HttpReply& reply) {
  const bool is_lost = refuses_session(reply);
  if (is_lost && receiver != nullptr) receiver->end_session();
  return is_lost;
}

}  // namespace toolcell::mcp
