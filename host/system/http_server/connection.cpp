#include "http_server/connection.hpp"

#include <sstream>

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/write.hpp>

#include "async/clock.hpp"
#include "base/concat.hpp"

namespace toolcell::http_server {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using boost::system::error_code;
using namespace std::chrono_literals;

/// For a request to arrive, and for a finished response to be read.
constexpr auto transfer_time = 120s;
/// Proxies and HTTP libraries give up on a response that is silent for long.
constexpr auto heartbeat_interval = 15s;
/// Closing with input unread resets the connection, and the client might lose the response that says why.
constexpr auto linger_time = 2s;
constexpr std::uint32_t header_bytes = 32 * 1024;

std::string head_of(unsigned status, const http::Headers& headers, bool keep_alive) {
  beast::http::response_header<> head;
  head.result(status);
  head.set(beast::http::field::cache_control, "no-store");
  for (const auto& [name, value] : headers) head.insert(name, value);
  if (!keep_alive) head.set(beast::http::field::connection, "close");
  return (std::ostringstream() << head).str();
}

}  // namespace

Connection::Connection(net::tcp::socket socket, std::shared_ptr<ServerState> server)
    : socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      server_(std::move(server)),
      is_over_limit_(server_->connections >= server_->limits.connections) {
  if (!is_over_limit_) ++server_->connections;
}

void Connection::await_request() {
  phase_ = Phase::head;
  parser_ = std::make_unique<Parser>();
  parser_->header_limit(header_bytes);
  parser_->body_limit(server_->limits.body_bytes);
  keep_alive_ = streaming_ = accepts_events_ = false;
  set_timer(transfer_time);
  parse_input();
}

void Connection::refuse_and_close() {
  // Asio writes at once what fits in the socket's buffer, which is empty.
  if (is_parsing()) refuse_over_limit();
  close();
}

void Connection::stream(std::string_view data) {
  if (can_stream()) send_event(concat("event: message\ndata: ", data));
}

void Connection::finish(const Response& response) {
  on_hang_up_ = nullptr;
  if (phase_ == Phase::closed) return;
  if (streaming_) {
    if (!response.body.empty()) stream(response.body);
    if (has_chunks_) send(beast::buffers_to_string(beast::http::make_chunk_last()));
  } else {
    http::Headers headers = response.headers;
    headers.emplace_back("Content-Length", concat(response.body.size()));
    send(head_of(response.status, headers, keep_alive_) + response.body);
  }
  phase_ = Phase::finishing;
  set_timer(transfer_time);
  // A stream without chunks may have nothing left to write.
  if (backlog() == 0) on_written({});
}

void Connection::set_request_open(bool is_open) {
  if (std::exchange(request_is_open_, is_open) == is_open) return;
  std::size_t& count = server_->control->open_requests;
  count = is_open ? count + 1 : count - 1;
}

void Connection::parse_input() {
  std::string_view rest = input_;
  while (is_parsing() && !rest.empty()) {
    error_code error;
    rest.remove_prefix(parser_->put(asio::buffer(rest), error));
    if (error == beast::http::error::need_more) break;
    if (error) refuse_malformed(error);
    if (phase_ == Phase::head && parser_->is_header_done()) check_head();
    if (phase_ == Phase::body && parser_->is_done()) serve();
  }
  input_.erase(0, phase_ == Phase::lingering ? input_.size() : input_.size() - rest.size());
  // Nothing that the parser needs whole may be longer than a header. Early requests wait in the socket.
  if (input_.size() > header_bytes && is_parsing()) refuse_malformed(beast::http::error::header_limit);
  if (input_.size() <= header_bytes) read();
}

void Connection::read() {
  if (phase_ == Phase::closed || std::exchange(reading_, true)) return;
  socket_.async_read_some(asio::buffer(received_), [self = shared_from_this()](error_code error, std::size_t size) {
    self->reading_ = false;
    self->input_.append(self->received_.data(), size);
    if (error) self->close();
    self->parse_input();
  });
}

void Connection::refuse_malformed(error_code error) {
  const Handler& handler = *server_->handler;
  if (error == beast::http::error::body_limit) {
    finish(
        handler.error_response(413, concat("the message is over the limit of ", server_->limits.body_bytes, " bytes")));
  } else {
    finish(handler.error_response(error == beast::http::error::header_limit ? 431 : 400, error.message()));
  }
}

void Connection::refuse_over_limit() {
  Response refusal = server_->handler->error_response(
      503, concat("the server has its limit of ", server_->limits.connections, " connections"));
  refusal.headers.emplace_back("Retry-After", "1");
  finish(refusal);
}

void Connection::check_head() {
  set_request_open(true);
  const Parser::value_type& head = parser_->get();
  request_ = {.method = std::string(head.method_string()), .target = std::string(head.target())};
  for (const auto& field : head) request_.headers.emplace_back(field.name_string(), field.value());
  if (is_over_limit_) {
    refuse_over_limit();
  } else if (const std::optional<Response> refusal = server_->handler->refusal_of(request_)) {
    finish(*refusal);
  } else {
    phase_ = Phase::body;
    if (beast::iequals(head[beast::http::field::expect], "100-continue")) send(head_of(100, {}, true));
  }
}

void Connection::serve() {
  phase_ = Phase::serving;
  has_chunks_ = parser_->get().version() >= 11;
  keep_alive_ = parser_->keep_alive() && has_chunks_;
  accepts_events_ = request_.header("Accept").value_or("").find("text/event-stream") != std::string::npos;
  request_.body = std::move(parser_->get().body());
  set_timer(heartbeat_interval);
  server_->handler->serve(std::exchange(request_, {}), shared_from_this());
}

void Connection::send_event(const std::string& lines) {
  if (!std::exchange(streaming_, true)) {
    // nginx would otherwise hold the events back until its buffer is full.
    http::Headers headers{{"Content-Type", "text/event-stream"}, {"X-Accel-Buffering", "no"}};
    if (has_chunks_) headers.emplace_back("Transfer-Encoding", "chunked");
    send(head_of(200, headers, keep_alive_));
  }
  const std::string event = lines + "\n\n";
  send(has_chunks_ ? beast::buffers_to_string(beast::http::make_chunk(asio::buffer(event))) : event);
}

void Connection::send(std::string_view bytes) {
  if (output_.add(bytes)) write();
}

void Connection::write() {
  socket_.async_write_some(asio::buffer(output_.next()),
                           [self = shared_from_this()](error_code error, std::size_t size) {
                             self->output_.consume(size);
                             self->on_written(error);
                           });
}

void Connection::on_written(error_code error) {
  if (phase_ == Phase::finishing && backlog() == 0) set_request_open(false);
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
    parse_input();
  }
}

void Connection::set_timer(std::chrono::seconds time) {
  timer_.expires_after(time);
  timer_.async_wait([self = shared_from_this()](error_code cancelled) {
    // A wait that was already due when the timer was set again is not cancelled.
    if (!cancelled && self->timer_.expiry() <= Clock::now()) self->on_timer();
  });
}

void Connection::on_timer() {
  if (phase_ != Phase::serving) {
    close();
    return;
  }
  if (can_stream() && backlog() == 0) send_event(":");
  set_timer(heartbeat_interval);
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  set_request_open(false);
  if (!is_over_limit_) --server_->connections;
  error_code ignored;
  socket_.close(ignored);
  timer_.cancel();
  if (const auto callback = std::exchange(on_hang_up_, nullptr)) callback();
}

}  // namespace toolcell::http_server
