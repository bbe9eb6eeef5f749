#pragma once

#include <array>
#include <chrono>
#include <memory>

#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "http_server/server.hpp"
#include "net/write_queue.hpp"

namespace toolcell::http_server {

/// What the connections of one server share.
struct ServerState {
  std::shared_ptr<Handler> handler;
  Limits limits;
  std::shared_ptr<Control> control;
  /// Those that are open and within the limit.
  std::size_t connections = 0;
};

/// One socket, which serves one request at a time. It is read all the while, to notice when the client disconnects.
/// Its pending operations keep it alive.
class Connection : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(net::tcp::socket socket, std::shared_ptr<ServerState> server);

  void await_request();
  bool is_over_limit() const { return is_over_limit_; }
  /// Gives a connection that is over the limit its refusal without waiting for its request.
  void refuse_and_close();

  bool can_stream() const override { return phase_ == Phase::serving && accepts_events_; }
  std::size_t backlog() const override { return output_.size(); }
  void on_hang_up(std::function<void()> callback) override { on_hang_up_ = std::move(callback); }
  void stream(std::string_view data) override;
  void finish(const Response& response) override;

 private:
  using Parser = boost::beast::http::request_parser<boost::beast::http::string_body>;
  enum class Phase { head, body, serving, finishing, lingering, closed };

  bool is_parsing() const { return phase_ == Phase::head || phase_ == Phase::body; }
  void set_request_open(bool is_open);
  void parse_input();
  void read();
  void refuse_malformed(boost::system::error_code error);
  void refuse_over_limit();
  void check_head();
  void serve();
  void send_event(const std::string& lines);
  void send(std::string_view bytes);
  void write();
  void on_written(boost::system::error_code error);
  void set_timer(std::chrono::seconds time);
  void on_timer();
  void close();

  net::tcp::socket socket_;
  boost::asio::steady_timer timer_;
  std::shared_ptr<ServerState> server_;
  bool is_over_limit_;
  Phase phase_ = Phase::head;
  std::array<char, std::size_t{16} * 1024> received_{};
  /// What has arrived and has not been parsed.
  std::string input_;
  std::unique_ptr<Parser> parser_;
  Request request_;
  net::WriteQueue output_;
  std::function<void()> on_hang_up_;
  bool request_is_open_ = false;
  bool reading_ = false;
  bool keep_alive_ = false;
  bool accepts_events_ = false;
  /// HTTP/1.0 has no chunks, so there a stream ends when the connection closes.
  bool has_chunks_ = false;
  bool streaming_ = false;
};

}  // namespace toolcell::http_server
