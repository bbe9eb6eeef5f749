#pragma once

#include <functional>
#include <memory>
#include <string>

#include "http_client/client.hpp"
#include "http_client/event_stream.hpp"
#include "mcp/token_source.hpp"

namespace toolcell::mcp {

/// Takes a response as it arrives.
struct StreamReader {
  /// Is given a successful response without its body.
  std::function<void(const http::Response& head)> on_head{};
  std::function<void(const http::ServerSentEvent& event)> on_event{};
  /// Is told how much of the body, or of an unfinished event, is held.
  std::function<void(std::size_t bytes)> on_held{};
  http::EventStream events{};
};

/// How a request ended. The status is 0 if no response came.
struct HttpReply : http::Response {
  /// The body was a stream of events, which have gone to the reader.
  bool is_stream = false;
  /// Why the response did not come or broke off, or empty.
  std::string error{};

  bool is_temporary_failure() const { return status == 0 || is_temporary_status(status); }
};

/// HTTP requests to one MCP endpoint, with its headers and its token.
class HttpChannel {
 public:
  /// `tokens` may be null. Throws Failure.
  HttpChannel(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
              std::shared_ptr<TokenSource> tokens);

  /// Sends the request again only if its token is refused and another can be had, or if it is `repeatable` and is
  /// redirected within its origin; `request.url` is then the new one. Throws Failure or http::Error, and can be
  /// cancelled as Condition::wait can.
  Awaitable<HttpReply> send(http::Request& request, StreamReader& reader, std::stop_token stop);

  /// The failure for a reply that is no success.
  Failure failure_of(const HttpReply& reply) const;

 private:
  Awaitable<HttpReply> follow_redirects(http::Request& request, const std::string& token, StreamReader& reader,
                                        std::stop_token stop);
  Awaitable<HttpReply> transfer(http::Request request, const std::string& token, StreamReader& reader,
                                std::stop_token stop);

  http::Headers headers_;
  std::shared_ptr<TokenSource> tokens_;
  http::Client client_;
};

Failure failure_of(const http::Error& error);

}  // namespace toolcell::mcp
