// Streamable HTTP: each POST is answered by a body or a stream of events.

#include <algorithm>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "mcp/http_transport.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds shortest_pause{50};
constexpr milliseconds pause_after_one_failure{250};
/// So many tries in a row at resuming a stream may fail before its request does.
constexpr int max_failed_resumptions = 5;

/// How long to wait before the next GET of a stream, after so many in a row have failed.
milliseconds pause_after(const HttpReply& reply, const http::EventStream& events, int failures) {
  if (failures == 0) return std::max(events.retry(), shortest_pause);
  const milliseconds backoff = std::min(pause_after_one_failure * (1 << std::min(failures - 1, 10)), longest_pause);
  return std::max<milliseconds>(backoff, http::retry_after(reply.headers).value_or(std::chrono::seconds()));
}

class StreamableHttp final : public HttpTransport {
 public:
  StreamableHttp(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                 std::shared_ptr<TokenSource> tokens)
      : HttpTransport(executor, endpoint, std::move(tokens)), url_(endpoint.url) {}

  Awaitable<> open(Receiver& new_receiver, Time, std::stop_token) override {
    receiver = &new_receiver;
    co_return;
  }

 private:
  bool is_legacy() const { return version_ != modern_version; }

  Awaitable<> post(Exchange& exchange) override {
    version_ = http::find_header(exchange.request.headers, header_name::protocol_version).value_or("");
    // Like the official client, we take a session's id from any response, and not only from that to `initialize`.
    if (is_legacy()) {
      exchange.reader.on_head = [this](const http::Response& head) {
        if (std::string id = http::find_header(head.headers, header_name::session_id).value_or(""); !id.empty())
          session_id_ = std::move(id);
      };
    }
    const HttpReply reply = co_await send_in_session(exchange, exchange.request);
    if (!reply.is_success()) {
      take_refusal(exchange, reply, !session_id_.empty());
    } else if (is_awaited(exchange) && reply.is_stream && is_legacy() && !exchange.reader.events.last_id().empty()) {
      co_await resume(exchange, reply);
    } else {
      take_body(exchange, reply);
    }
  }

  /// In the legacy era a server may close a stream at any time, for the client to resume it.
  Awaitable<> resume(Exchange& exchange, HttpReply reply) {
    for (int failures = 0; is_awaited(exchange); failures = reply.is_stream ? 0 : failures + 1) {
      if (failures > 0 && (!reply.is_temporary_failure() || failures == max_failed_resumptions)) {
        if (reply.is_success()) co_return take_body(exchange, reply);
        // The request may have run, so this failure must not be one that has it sent again.
        if (!session_id_.empty() && notice_lost_session(reply)) throw unavailable("has ended the session");
        const Failure failure = channel.failure_of(reply);
        throw Failure(failure.kind(), failure.what(), failure.number());
      }
      co_await sleep_for(pause_after(reply, exchange.reader.events, failures), exchange.stop.get_token());
      reply = co_await send_without_body(exchange, "GET");
    }
  }

  /// Delivers the response to a request, or throws why there is none.
  void take_body(const Exchange& exchange, const HttpReply& reply) {
    if (!is_awaited(exchange)) return;
    if (!reply.error.empty()) throw unavailable("broke off its response: " + reply.error);
    // The response is to come on the stream of what the server says unasked.
    if (reply.status == 202 && is_legacy() && exchange.method != "initialize" && !trimmed(reply.body).starts_with('{'))
      return;
    if (trimmed(reply.body).empty()) throw unavailable("ended its response without a result");
    deliver(exchange, reply.body);
    if (is_awaited(exchange))
      throw bad_response(concat("sent no response to the request, but this: ", trimmed(reply.body)));
  }

  void on_initialized() override {
    const auto exchange = std::make_shared<Exchange>();
    begin(exchange, listen(*exchange));
  }

  Awaitable<> listen(Exchange& exchange) {
    HttpReply reply = co_await send_without_body(exchange, "GET");
    // A server need not have such a stream, and says so in many ways, among them 404.
    if (!reply.is_stream && !reply.is_temporary_failure()) co_return;
    for (int failures = 0; reply.is_stream || reply.is_temporary_failure();) {
      failures = reply.is_stream ? 0 : failures + 1;
      co_await sleep_for(pause_after(reply, exchange.reader.events, failures), exchange.stop.get_token());
      reply = co_await send_without_body(exchange, "GET");
    }
    if (!session_id_.empty()) notice_lost_session(reply);
  }

  void on_closing() override {
    if (session_id_.empty()) return;
    const auto exchange = std::make_shared<Exchange>(Exchange{.deadline = Clock::now() + time_to_finish});
    begin(exchange, delete_session(*exchange));
  }

  Awaitable<> delete_session(Exchange& exchange) { co_await send_without_body(exchange, "DELETE"); }

  Awaitable<HttpReply> send_without_body(Exchange& exchange, const char* method) {
    http::Request request{.method = method};
    request.headers.emplace_back("Accept", "text/event-stream");
    if (!version_.empty()) request.headers.emplace_back(header_name::protocol_version, version_);
    if (const std::string& id = exchange.reader.events.last_id(); !id.empty())
      request.headers.emplace_back("Last-Event-ID", id);
    try {
      co_return co_await send_in_session(exchange, request);
    } catch (const Failure& failure) {
      if (!failure.lacks_token) throw;
      // To the stream this is one more passing failure.
      HttpReply unsent;
      unsent.error = concat("it ", failure.what());
      co_return unsent;
    }
  }

  Awaitable<HttpReply> send_in_session(Exchange& exchange, http::Request& request) {
    request.url = url_;
    if (!session_id_.empty()) request.headers.emplace_back(header_name::session_id, session_id_);
    exchange.reader.on_event = [this, &exchange](const http::ServerSentEvent& event) {
      if (event.type == "message") deliver(exchange, event.data);
      // Some servers of the older transport open their stream whatever the method.
      if (event.type == "endpoint" && is_in(" initialize server/discover ", exchange.method))
        throw bad_response("speaks the older HTTP+SSE transport");
    };
    const std::string first_url = url_;
    HttpReply reply = co_await channel.send(request, exchange.reader, exchange.stop.get_token());
    // A call is never redirected, so it must go straight to where the handshake ended up.
    if (request.method == "POST" && request.url != first_url) url_ = request.url;
    co_return reply;
  }

  std::string url_;
  /// The protocol's version, as the latest message gave it.
  std::string version_;
  std::string session_id_;
};

}  // namespace

std::shared_ptr<Transport> streamable_http_transport(const boost::asio::any_io_executor& executor,
                                                     const McpEndpoint& endpoint, std::shared_ptr<TokenSource> tokens) {
  return std::make_shared<StreamableHttp>(executor, endpoint, std::move(tokens));
}

}  // namespace toolcell::mcp
