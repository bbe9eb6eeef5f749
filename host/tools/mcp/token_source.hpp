#pragma once

#include <memory>
#include <string>

#include "mcp/failure.hpp"
#include "mcp/server_context.hpp"

namespace toolcell::mcp {

/// Where the bearer tokens of one endpoint come from. It outlasts the endpoint's connections, and adds every token to
/// the server's secrets. Its coroutines throw Failure, and can be cancelled as Condition::wait can.
class TokenSource : public std::enable_shared_from_this<TokenSource> {
 public:
  virtual ~TokenSource() = default;

  /// The token to send now, or empty.
  virtual Awaitable<std::string> token(std::stop_token stop) = 0;
  /// The server has refused `rejected`. Gives another token if one can be had without a login, or else empty.
  virtual Awaitable<std::string> replace(std::string rejected, oauth::Challenge challenge, std::stop_token stop) = 0;
  /// What a person can do about a refusal that no other token has overcome.
  virtual std::string advice(const oauth::Challenge& challenge) const = 0;

  virtual bool can_log_in(bool may_ask_user) const = 0;
  /// Callers that come while a login is under way share it.
  virtual Awaitable<> log_in(oauth::Challenge challenge, std::stop_token stop) = 0;
};

/// `stop` is that of the whole server. With `fresh_login`, any stored tokens are left unused.
std::shared_ptr<TokenSource> oauth_tokens(const McpServer& server, std::shared_ptr<ServerContext> context,
                                          std::stop_token stop, bool fresh_login);
/// Asks McpEndpoint::get_token.
std::shared_ptr<TokenSource> harness_tokens(const McpServer& server, std::shared_ptr<ServerContext> context,
                                            std::stop_token stop);

}  // namespace toolcell::mcp
