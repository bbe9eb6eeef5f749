#pragma once

// What a user of the HTTP server implements, and what it is given. There are no sockets here.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "http/headers.hpp"

namespace toolcell::http_server {

struct Request {
  std::string method{};
  /// The path and the query.
  std::string target{};
  http::Headers headers{};
  std::string body{};

  std::optional<std::string> header(std::string_view name) const { return http::find_header(headers, name); }
  std::string_view path() const { return std::string_view(target).substr(0, target.find('?')); }
};

struct Response {
  unsigned status = 200;
  /// The server adds those that frame the body.
  http::Headers headers{};
  std::string body{};
};

/// The connection on which one request waits for its response. It must not be used after finish().
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Whether the client is still connected, and accepts server-sent events.
  virtual bool can_stream() const = 0;
  /// The bytes that the client has yet to read.
  virtual std::size_t backlog() const = 0;
  /// Sends an event whose data is one line. The first event makes the response a stream.
  virtual void stream(std::string_view data) = 0;
  /// If the response is a stream, the body is its last event, and the status and headers are ignored.
  virtual void finish(const Response& response) = 0;
  /// Calls back if the client disconnects before finish().
  virtual void on_hang_up(std::function<void()> callback) = 0;
};

class Handler {
 public:
  virtual ~Handler() = default;

  /// Why the request will not be served, as far as can be told before its body is read.
  virtual std::optional<Response> refusal_of(const Request& head) const = 0;
  /// Serves a request that was not refused.
  virtual void serve(const Request& request, const std::shared_ptr<Exchange>& exchange) = 0;
  /// The response for a request that the server itself refuses, as malformed or over a limit.
  virtual Response error_response(unsigned status, std::string_view reason) const = 0;
};

}  // namespace toolcell::http_server
