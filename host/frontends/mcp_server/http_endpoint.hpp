#pragma once

// The rules of Streamable HTTP, apart from sockets and HTTP's own syntax.

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mcp_server/client.hpp"

namespace toolcell::mcp_server {

inline constexpr std::string_view endpoint_path = "/mcp";

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method{};
  std::string target{};
  HttpHeaders headers{};
  std::string body{};

  /// `name` is in any case. The values of a repeated header are joined by commas.
  std::optional<std::string> header(std::string_view name) const;
};

struct HttpResponse {
  unsigned status = 200;
  /// A message, or nothing.
  JsonText body{};
  HttpHeaders headers{};
};

/// A response with a JSON-RPC error that answers no request in particular.
HttpResponse http_refusal(unsigned status, std::string_view reason, HttpHeaders headers = {});

/// The connection on which one request waits. It must not be used after finish().
class HttpExchange {
 public:
  virtual ~HttpExchange() = default;

  /// Whether the client is still there, and accepts a stream of events.
  virtual bool can_stream() const = 0;
  virtual std::size_t backlog() const = 0;
  /// Sends an event. The first one makes the response a stream.
  virtual void stream(const JsonText& message) = 0;
  /// Of a stream, the body is the last event, and the rest is ignored.
  virtual void finish(const HttpResponse& response) = 0;
  /// Calls back if the client goes before finish().
  virtual void on_hang_up(std::function<void()> callback) = 0;
};

/// Who is let in.
struct HttpAccess {
  /// The bearer token, or empty for none.
  std::string token{};
  /// The names that `Host` may have, besides `localhost` and addresses.
  std::vector<std::string> hosts{};
  /// What `Origin` may be, besides the server's own.
  std::vector<std::string> origins{};
};

class HttpEndpoint {
 public:
  HttpEndpoint(Server& server, HttpAccess access) : server_(&server), access_(std::move(access)) {}

  std::size_t body_bytes() const { return server_->message_bytes; }
  /// Why the request will not be served, as far as can be told before its body is read.
  std::optional<HttpResponse> refusal_of(const HttpRequest& head) const;
  /// Serves a request that was not refused.
  void serve(const HttpRequest& request, const std::shared_ptr<HttpExchange>& exchange);

 private:
  void serve_modern(const HttpRequest& request, const Json& message, const std::shared_ptr<HttpExchange>& exchange);
  void open_session(const Json& message, const std::shared_ptr<HttpExchange>& exchange);
  void serve_in_session(const HttpRequest& request, const Json& message, const std::shared_ptr<HttpExchange>& exchange);

  Server* server_;
  HttpAccess access_;
  /// Legacy clients, by `Mcp-Session-Id`. They are small, and few come back after a 404, so they go only to make room.
  Handles<Client> sessions_{4096};
};

}  // namespace toolcell::mcp_server
