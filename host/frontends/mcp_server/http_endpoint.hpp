#pragma once

// The rules of Streamable HTTP, apart from sockets and HTTP's own syntax.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http_server/handler.hpp"
#include "mcp_server/client.hpp"

namespace toolcell::mcp_server {

inline constexpr std::string_view endpoint_path = "/mcp";
inline constexpr std::string_view health_path = "/health";

using HttpRequest = http_server::Request;
using HttpResponse = http_server::Response;
using HttpExchange = http_server::Exchange;

/// Who is let in.
struct HttpAccess {
  /// The bearer token, or empty for none.
  std::string token{};
  /// The names that `Host` may have, besides `localhost` and addresses.
  std::vector<std::string> hosts{};
  /// What `Origin` may be, besides the server's own.
  std::vector<std::string> origins{};
};

class HttpEndpoint final : public http_server::Handler {
 public:
  HttpEndpoint(Server& server, HttpAccess access)
      : server_(&server), access_(std::move(access)), sessions_(4096, handle_prefix(server.instance)) {}

  std::optional<HttpResponse> refusal_of(const HttpRequest& head) const override;
  void serve(const HttpRequest& request, const std::shared_ptr<HttpExchange>& exchange) override;
  HttpResponse error_response(unsigned status, std::string_view reason) const override;

 private:
  HttpResponse health(const HttpRequest& head) const;
  /// Whether the message would start work that the server, since it is draining, does not take on.
  bool is_too_late(const Json& message) const;
  void serve_modern(const HttpRequest& request, const Json& message, const std::shared_ptr<HttpExchange>& exchange);
  void open_session(const Json& message, const std::shared_ptr<HttpExchange>& exchange);
  void serve_in_session(const HttpRequest& request, const Json& message, const std::shared_ptr<HttpExchange>& exchange);

  Server* server_;
  HttpAccess access_;
  /// Legacy clients, by `Mcp-Session-Id`. They are small, and few come back after a 404, so they go only to make room.
  HandleTable<Client> sessions_;
};

}  // namespace toolcell::mcp_server
