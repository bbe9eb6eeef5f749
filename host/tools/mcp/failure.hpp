#pragma once

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>

#include <toolcell/mcp.hpp>

#include "http_client/secrets.hpp"
#include "mcp/oauth/challenge.hpp"

namespace toolcell::mcp {

/// Why a request has no result. Its text continues a sentence that starts with the server's name, and may still have
/// secrets in it.
class Failure : public std::runtime_error {
 public:
  enum class Kind { unavailable, timeout, bad_response, protocol_error, http_error, limit };

  Failure(Kind kind, const std::string& text, int number = 0)
      : std::runtime_error(text), kind_(kind), number_(number) {}

  Kind kind() const { return kind_; }
  /// The JSON-RPC code or the HTTP status, for those two kinds.
  int number() const { return number_; }

  /// Set if the request did not run because its session had ended.
  bool needs_new_session = false;
  /// Set if the request did not run because it needs a login.
  std::optional<oauth::Challenge> challenge;
  /// Set if the request was not sent because no token could be had. That says nothing about the server.
  bool lacks_token = false;
  /// How long the server has asked to be left alone.
  std::optional<std::chrono::seconds> retry_after;

 private:
  Kind kind_;
  int number_;
};

inline Failure unavailable(const std::string& text) { return {Failure::Kind::unavailable, text}; }
inline Failure bad_response(const std::string& text) { return {Failure::Kind::bad_response, text}; }

/// For a request that was refused, or not even sent, because the session had ended.
inline Failure session_ended(const std::string& reason) {
  Failure failure = unavailable("has ended the session" + (reason.empty() ? "" : ": " + reason));
  failure.needs_new_session = true;
  return failure;
}

inline Failure no_token(const std::string& text) {
  Failure failure = unavailable(text);
  failure.lacks_token = true;
  return failure;
}

/// Whether the same request may well succeed a little later, after a response with this HTTP status.
constexpr bool is_temporary_status(int status) { return status == 429 || (status >= 500 && status != 501); }

/// The failure as scripts and people get to see it, followed by the end of what the server has logged.
ToolError explain(const Failure& failure, const std::string& server, const std::string& log,
                  const http::Secrets& secrets);

}  // namespace toolcell::mcp
