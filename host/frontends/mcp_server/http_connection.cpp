#include "mcp_server/http_connection.hpp"

#include <array>
#include <charconv>
#include <chrono>

#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/concat.hpp"
#include "mcp_server/outbox.hpp"

namespace toolcell::mcp_server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

/// For a request to arrive, and for a finished response to be read.
constexpr auto transfer_time = 120s;
/// Proxies and HTTP libraries give up on a response that is silent for long.
constexpr auto heartbeat_interval = 15s;
/// Closing with input unread resets the connection, and the client might lose the response that says why.
constexpr auto linger_time = 2s;
constexpr std::uint32_t header_bytes = 32 * 1024;

std::string head_of(unsigned status, const HttpHeaders& headers) {
  const std::string_view reason = http::obsolete_reason(http::int_to_status(status));
  std::string head = concat("HTTP/1.1 ", status, ' ', reason, "\r\nCache-Control: no-store\r\n");
  for (const auto& [name, value] : headers) head += concat(name, ": ", value, "\r\n");
  return head + "\r\n";
}

std::string chunk_of(std::string_view bytes) {
  std::array<char, 16> digits{};
  char* const end = std::to_chars(digits.begin(), digits.end(), bytes.size(), 16).ptr;
  return concat(std::string_view(digits.data(), end), "\r\n", bytes, "\r\n");
}

/// One socket, which serves one request at a time. It is read all the while, to notice when the client goes.
class Connection : public HttpExchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, std::shared_ptr<Site> site)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        site_(std::move(site)),
        is_one_too_many_(++site_->connections > site_->most_connections) {}

  void await_request() {
    phase_ = Phase::head;
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(header_bytes);
    parser_->body_limit(site_->endpoint.body_bytes());
    keep_alive_ = streaming_ = accepts_events_ = false;
    set_timer(transfer_time);
    take_input();
  }

  bool can_stream() const override { return phase_ == Phase::serving && accepts_events_; }
  std::size_t backlog() const override { return outbox_.size(); }
  void on_hang_up(std::function<void()> callback) override { on_hang_up_ = std::move(callback); }
  void stream(const JsonText& message) override {
    if (can_stream()) send_event(concat("event: message\ndata: ", message.text()));
  }

  void finish(const HttpResponse& response) override {
    on_hang_up_ = nullptr;
    if (phase_ == Phase::closed) return;
    if (streaming_) {
      if (!response.body.empty()) stream(response.body);
      send(chunk_of(""));
    } else {
      HttpHeaders headers = response.headers;
      if (!response.body.empty()) headers.emplace_back("Content-Type", "application/json");
      headers.emplace_back("Content-Length", concat(response.body.text().size()));
      if (!keep_alive_) headers.emplace_back("Connection", "close");
      send(head_of(response.status, headers) + response.body.text());
    }
    phase_ = Phase::finishing;
    set_timer(transfer_time);
  }

 private:
  using Parser = http::request_parser<http::string_body>;
  enum class Phase { head, body, serving, finishing, lingering, closed };

  bool is_parsing() const { return phase_ == Phase::head || phase_ == Phase::body; }

  void take_input() {
    std::string_view rest = input_;
    while (is_parsing() && !rest.empty()) {
      error_code error;
      rest.remove_prefix(parser_->put(asio::buffer(rest), error));
      if (error == http::error::need_more) break;
      if (error) refuse(error);
      if (phase_ == Phase::head && parser_->is_header_done()) admit();
      if (phase_ == Phase::body && parser_->is_done()) serve();
    }
    input_.erase(0, phase_ == Phase::lingering ? input_.size() : input_.size() - rest.size());
    // Nothing that the parser needs whole may be longer than a header. Early requests wait in the socket.
    if (input_.size() > header_bytes && is_parsing()) refuse(http::error::header_limit);
    if (input_.size() <= header_bytes) read();
  }

  void read() {
    if (phase_ == Phase::closed || std::exchange(reading_, true)) return;
    socket_.async_read_some(asio::buffer(received_), [self = shared_from_this()](error_code error, std::size_t size) {
      self->reading_ = false;
      self->input_.append(self->received_.data(), size);
      if (error) self->close();
      self->take_input();
    });
  }

  void refuse(error_code error) {
    if (error == http::error::body_limit) {
      finish(http_refusal(413, concat("the message is over the limit of ", site_->endpoint.body_bytes(), " bytes")));
    } else {
      finish(http_refusal(error == http::error::header_limit ? 431 : 400, error.message()));
    }
  }

  void admit() {
    const Parser::value_type& head = parser_->get();
    request_ = {.method = std::string(head.method_string()), .target = std::string(head.target())};
    for (const auto& field : head) request_.headers.emplace_back(field.name_string(), field.value());
    if (is_one_too_many_) {
      finish(http_refusal(503, concat("the server has its limit of ", site_->most_connections, " connections"),
                          {{"Retry-After", "1"}}));
    } else if (const std::optional<HttpResponse> refusal = site_->endpoint.refusal_of(request_)) {
      finish(*refusal);
    } else {
      phase_ = Phase::body;
      if (boost::beast::iequals(head[http::field::expect], "100-continue")) send("HTTP/1.1 100 Continue\r\n\r\n");
    }
  }

  void serve() {
    phase_ = Phase::serving;
    keep_alive_ = parser_->keep_alive() && parser_->get().version() >= 11;
    accepts_events_ = parser_->get().version() >= 11 &&
                      request_.header("Accept").value_or("").find("text/event-stream") != std::string::npos;
    request_.body = std::move(parser_->get().body());
    set_timer(heartbeat_interval);
    site_->endpoint.serve(std::exchange(request_, {}), shared_from_this());
  }

  void send_event(const std::string& lines) {
    if (!std::exchange(streaming_, true))
      send(head_of(200, {{"Content-Type", "text/event-stream"}, {"Transfer-Encoding", "chunked"}}));
    send(chunk_of(lines + "\n\n"));
  }

  void send(std::string_view bytes) {
    if (outbox_.add(bytes)) write();
  }

  void write() {
    socket_.async_write_some(asio::buffer(outbox_.next()),
                             [self = shared_from_this()](error_code error, std::size_t size) {
                               self->outbox_.consume(size);
                               self->wrote(error);
                             });
  }

  void wrote(error_code error) {
    if (error) {
      close();
    } else if (backlog() > 0) {
      write();
    } else if (phase_ == Phase::finishing && keep_alive_) {
      await_request();
    } else if (phase_ == Phase::finishing) {
      phase_ = Phase::lingering;
      ::shutdown(socket_.native_handle(), SHUT_WR);
      set_timer(linger_time);
      take_input();
    }
  }

  void set_timer(std::chrono::seconds time) {
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
      // A wait that was already due when the timer was set again is not cancelled.
      if (!cancelled && self->timer_.expiry() <= Clock::now()) self->time_passed();
    });
  }

  void time_passed() {
    if (phase_ != Phase::serving) {
      close();
      return;
    }
    if (can_stream() && backlog() == 0) send_event(":");
    set_timer(heartbeat_interval);
  }

  void close() {
    if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
    --site_->connections;
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    if (const auto callback = std::exchange(on_hang_up_, nullptr)) callback();
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  std::shared_ptr<Site> site_;
  bool is_one_too_many_;
  Phase phase_ = Phase::head;
  std::array<char, std::size_t{16} * 1024> received_{};
  /// What has come and has not been parsed.
  std::string input_;
  std::unique_ptr<Parser> parser_;
  HttpRequest request_;
  Outbox outbox_;
  std::function<void()> on_hang_up_;
  bool reading_ = false;
  bool keep_alive_ = false;
  bool accepts_events_ = false;
  bool streaming_ = false;
};

}  // namespace

void serve_connection(tcp::socket socket, std::shared_ptr<Site> site) {
  std::make_shared<Connection>(std::move(socket), std::move(site))->await_request();
}

}  // namespace toolcell::mcp_server
