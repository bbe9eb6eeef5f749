// Streamable HTTP: one POST for each message, answered by a body or a stream of events.

#include <algorithm>
#include <set>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/text.hpp"
#include "http_client/event_stream.hpp"
#include "http_client/transfer.hpp"
#include "http_client/url.hpp"
#include "mcp/transport.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp {
namespace {

namespace asio = boost::asio;

/// For a stream to end after its response, so that its connection can be used again, and for the last messages.
constexpr std::chrono::seconds time_to_finish{1};
/// For a server to accept a message that is not a request.
constexpr std::chrono::seconds time_to_accept{30};
constexpr std::chrono::milliseconds shortest_pause{50};
constexpr int max_redirections = 3;
/// Each response takes a connection, so a server that floods the client with requests gets no more than this at once.
constexpr std::size_t max_unaccepted = 256;

std::string origin_of(const std::string& url) { return http::Url::parse(url).value_or(http::Url()).origin; }

Failure failure_of(const http::Error& error) {
  if (error.kind() == http::Error::Kind::too_large) return oversized_message();
  return unavailable(concat("cannot be reached: ", error.what()));
}

/// An error under a request's id may also be about a tool's own argument of that name.
bool blames_session(const std::string& body) {
  const auto mentions = [text = lower_case(body)](const char* words) { return text.find(words) != std::string::npos; };
  if (field(message_or_null(body), "id").is_null()) return mentions("session");
  return mentions("session id") || mentions("session-id");
}

/// A message and what comes back for it, or the stream of what a server says unasked.
struct Exchange {
  /// Set for a request.
  std::optional<RequestId> id{};
  std::string method{};
  std::string body{};
  Headers headers{};
  http::EventStream events{};
  bool answered = false;
  bool ended = false;
  Clock::time_point deadline = never;
  Condition changed{};
  std::stop_source stop{};

  void end_by(Clock::time_point time) {
    deadline = std::min(deadline, time);
    changed.notify();
  }
};

/// How a transfer ended.
struct Reply {
  int status = 0;
  bool is_stream = false;
  /// Empty for a stream, which has been delivered.
  std::string body{};
  std::string error{};
  std::string redirection{};
};

class HttpTransport final : public Transport, public std::enable_shared_from_this<HttpTransport> {
 public:
  explicit HttpTransport(McpEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  Awaitable<> open(Receiver& receiver, std::stop_token) override {
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
    executor_ = co_await asio::this_coro::executor;
    try {
      http::check_request(endpoint_.url, {endpoint_.headers.begin(), endpoint_.headers.end()});
      client_ = std::make_unique<http::Client>(executor_);
    } catch (const http::Error& error) {
      throw failure_of(error);
    }
    receiver_ = &receiver;
  }

  void send(const Json& message, Headers headers) override {
    if (kind_of(message) == MessageKind::response && exchanges_.size() > requests_.size() + max_unaccepted) return;
    const auto exchange = std::make_shared<Exchange>();
    exchange->method = text_field(message, "method");
    exchange->body = JsonText(message).release();
    exchange->headers = std::move(headers);
    if (kind_of(message) == MessageKind::request) {
      exchange->id = message["id"].get<RequestId>();
      requests_.emplace(*exchange->id, exchange);
    } else {
      exchange->deadline = Clock::now() + time_to_accept;
    }
    if (exchange->method == "notifications/initialized") {
      session_headers_ = exchange->headers;
      is_initializing_ = true;
    }
    begin(exchange, &HttpTransport::post);
  }

  void release(RequestId id, bool answered) override {
    const auto entry = requests_.extract(id);
    if (!entry) return;
    entry.mapped()->answered = answered;
    entry.mapped()->end_by(answered ? Clock::now() + time_to_finish : Clock::now());
  }

  Awaitable<> close() override {
    receiver_ = nullptr;
    for (const ExchangePtr& exchange : exchanges_) {
      const bool is_final_message = !exchange->id && !exchange->body.empty();
      exchange->end_by(is_final_message ? Clock::now() + time_to_finish : Clock::now());
    }
    const std::stop_token unstoppable;
    co_await changed_.wait([this] { return exchanges_.empty(); }, never, unstoppable);
    if (!session_id_.empty()) begin(session_exchange(Clock::now() + time_to_finish), &HttpTransport::end_session);
    co_await changed_.wait([this] { return exchanges_.empty(); }, never, unstoppable);
    client_.reset();
  }

  std::string log() const override { return {}; }

 private:
  using ExchangePtr = std::shared_ptr<Exchange>;
  using Work = Awaitable<> (HttpTransport::*)(Exchange&);

  ExchangePtr session_exchange(Clock::time_point deadline) const {
    return std::make_shared<Exchange>(Exchange{.headers = session_headers_, .deadline = deadline});
  }

  void begin(const ExchangePtr& exchange, Work work) {
    exchanges_.insert(exchange);
    start_task(executor_, run(shared_from_this(), exchange, work));
    start_task(executor_, stop_at_deadline(exchange));
  }

  static Awaitable<> run(std::shared_ptr<HttpTransport> self, ExchangePtr exchange, Work work) {
    try {
      co_await std::invoke(work, *self, *exchange);
    } catch (const Failure& failure) {
      self->fail(*exchange, failure);
    } catch (const http::Error& error) {
      self->fail(*exchange, failure_of(error));
    } catch (const std::invalid_argument& error) {
      self->fail(*exchange, bad_response(concat("sent a message that is not JSON: ", error.what())));
    } catch (const std::exception& error) {
      self->fail(*exchange, unavailable(concat("could not be used: ", error.what())));
    }
    if (exchange->method == "notifications/initialized") self->start_listening();
    exchange->ended = true;
    exchange->changed.notify();
    self->exchanges_.erase(exchange);
    self->changed_.notify();
  }

  static Awaitable<> stop_at_deadline(ExchangePtr exchange) {
    const std::stop_token unstoppable;
    while (!exchange->ended && Clock::now() < exchange->deadline) {
      const Clock::time_point deadline = exchange->deadline;
      co_await exchange->changed.wait([&] { return exchange->ended || exchange->deadline < deadline; }, deadline,
                                      unstoppable);
    }
    exchange->stop.request_stop();
  }

  void fail(const Exchange& exchange, const Failure& failure) {
    if (exchange.id && receiver_ != nullptr) receiver_->fail(*exchange.id, failure);
  }

  void deliver(Exchange& exchange, Json message) {
    if (exchange.id && kind_of(message) == MessageKind::response && field(message, "id") == *exchange.id)
      exchange.answered = true;
    if (receiver_ != nullptr) receiver_->receive(std::move(message), exchange.id);
  }

  Awaitable<> post(Exchange& exchange) {
    // Messages travel side by side, and a server may refuse those that overtake the end of the handshake.
    const auto may_go = [&] { return !is_initializing_ || exchange.method == "notifications/initialized"; };
    co_await changed_.wait(may_go, never, exchange.stop.get_token());
    Reply reply = co_await transfer("POST", exchange);
    for (int count = 0; count < max_redirections && can_follow(reply, exchange); ++count) {
      endpoint_.url = reply.redirection;
      reply = co_await transfer("POST", exchange);
    }
    if (!exchange.id) co_return;
    // In the legacy era a server may close a stream at any time, for the client to resume it.
    while (reply.is_stream && !exchange.answered && is_legacy(exchange) && !exchange.events.last_id().empty()) {
      co_await sleep_for(std::max(exchange.events.retry(), shortest_pause), exchange.stop.get_token());
      reply = co_await transfer("GET", exchange);
    }
    conclude(exchange, std::move(reply));
  }

  bool is_legacy(const Exchange& exchange) const {
    return !session_headers_.empty() || exchange.method == "initialize";
  }

  /// Many servers move /mcp to /mcp/. The headers never go to another origin, and a call is never sent twice.
  bool can_follow(const Reply& reply, const Exchange& exchange) const {
    return (reply.status == 307 || reply.status == 308) && exchange.method != "tools/call" &&
           origin_of(reply.redirection) == origin_of(endpoint_.url);
  }

  /// Delivers the response to a request, or throws why there is none.
  void conclude(Exchange& exchange, Reply reply) {
    if (exchange.answered) return;
    if (reply.status == 0) throw unavailable("gave no response: " + reply.error);
    if (notice_lost_session(reply)) return;
    if (reply.status >= 300) {
      deliver(exchange, protocol_error_in(reply, exchange));
      return;
    }
    if (!reply.error.empty()) throw unavailable("broke off its response: " + reply.error);
    if (!reply.body.empty()) deliver(exchange, parse_message(std::move(reply.body)));
    if (!exchange.answered) throw unavailable("ended its response without a result");
  }

  /// Throws Failure if the refusal is HTTP's own.
  static Json protocol_error_in(const Reply& reply, const Exchange& exchange) {
    Json message = message_or_null(reply.body);
    // With these two statuses the protocol has its own errors, though not always under the request's id.
    if ((reply.status == 400 || reply.status == 404) && kind_of(message) == MessageKind::response) {
      message["id"] = exchange.id.value_or(0);
      return message;
    }
    const std::string text = reply.redirection.empty() ? reply.body : "it leads to " + origin_of(reply.redirection);
    throw Failure(Failure::Kind::http_error, text, reply.status);
  }

  /// The protocol asks for 404, but servers that follow the SDK's example answer 400.
  bool notice_lost_session(const Reply& reply) {
    const bool is_lost = reply.status == 404 || (reply.status == 400 && blames_session(reply.body));
    if (session_id_.empty() || !is_lost) return false;
    session_id_.clear();
    if (receiver_ != nullptr) receiver_->fail_all(unavailable("has ended the session"));
    return true;
  }

  void start_listening() {
    is_initializing_ = false;
    if (receiver_ != nullptr) begin(session_exchange(never), &HttpTransport::listen);
  }

  Awaitable<> listen(Exchange& exchange) {
    Reply reply = co_await transfer("GET", exchange);
    // A server need not have such a stream, and says so in many ways. These are those of a passing failure.
    const bool may_pass = reply.status == 0 || (reply.status >= 500 && reply.status != 501);
    if (!reply.is_stream && !may_pass) co_return;
    std::chrono::milliseconds backoff{0};
    while (!notice_lost_session(reply) && (reply.status < 300 || reply.status >= 500)) {
      backoff = reply.is_stream ? exchange.events.retry() : std::min(2 * backoff + shortest_pause, longest_pause);
      co_await sleep_for(std::max(backoff, shortest_pause), exchange.stop.get_token());
      reply = co_await transfer("GET", exchange);
    }
  }

  Awaitable<> end_session(Exchange& exchange) { co_await transfer("DELETE", exchange); }

  http::Request request_for(const char* method, const Exchange& exchange) const {
    http::Request request{.method = method, .url = endpoint_.url, .headers = exchange.headers};
    Headers& headers = request.headers;
    if (method == std::string_view("POST")) {
      request.body = exchange.body;
      request.repeatable = exchange.method != "tools/call";
      headers.emplace_back("Content-Type", "application/json");
      headers.emplace_back("Accept", "application/json, text/event-stream");
    } else {
      headers.emplace_back("Accept", "text/event-stream");
      if (!exchange.events.last_id().empty()) headers.emplace_back("Last-Event-ID", exchange.events.last_id());
    }
    if (!session_id_.empty()) headers.emplace_back(header_name::session_id, session_id_);
    for (const auto& [name, value] : endpoint_.headers) {
      const auto is_same = [key = lower_case(name)](const auto& ours) { return lower_case(ours.first) == key; };
      if (std::ranges::none_of(headers, is_same)) headers.emplace_back(name, value);
    }
    return request;
  }

  /// Makes one HTTP request, and delivers the events that come back.
  Awaitable<Reply> transfer(const char* method, Exchange& exchange) {
    http::Transfer transfer(*client_, request_for(method, exchange));
    std::optional<std::string> bytes = co_await transfer.read(never, exchange.stop.get_token());
    const http::Response head = transfer.head();
    Reply reply{.status = head.status};
    reply.is_stream = reply.status == 200 && http::media_type(head.headers) == "text/event-stream";
    if (exchange.method == "initialize" && session_id_.empty())
      session_id_ = http::find_header(head.headers, header_name::session_id).value_or("");

    exchange.events.restart();
    while (bytes) {
      if (reply.is_stream) {
        // Only a request can be failed for an event that is not JSON.
        const auto parse = exchange.id ? parse_message : message_or_null;
        for (http::ServerSentEvent& event : exchange.events.read(*bytes)) {
          if (event.type == "message") deliver(exchange, parse(std::move(event.data)));
        }
      } else {
        reply.body += *bytes;
      }
      if (reply.body.size() + exchange.events.unfinished_bytes() > max_message_bytes) throw oversized_message();
      bytes = co_await transfer.read(never, exchange.stop.get_token());
    }
    if (const std::optional<http::Error>& error = transfer.error()) reply.error = error->what();
    reply.redirection = transfer.head().redirect_url;
    co_return reply;
  }

  McpEndpoint endpoint_;
  asio::any_io_executor executor_;
  std::unique_ptr<http::Client> client_;
  Receiver* receiver_ = nullptr;
  std::set<ExchangePtr> exchanges_;
  /// Those whose response someone waits for.
  std::map<RequestId, ExchangePtr> requests_;
  // Only a legacy server has the next three.
  std::string session_id_;
  Headers session_headers_;
  bool is_initializing_ = false;
  Condition changed_;
};

}  // namespace

std::shared_ptr<Transport> http_transport(McpEndpoint endpoint) {
  return std::make_shared<HttpTransport>(std::move(endpoint));
}

}  // namespace toolcell::mcp
