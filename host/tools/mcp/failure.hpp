#pragma once

#include <stdexcept>
#include <string>

#include <toolcell/mcp.hpp>

#include "http_client/secrets.hpp"

namespace toolcell::mcp {

/// Why a request has no result. Its text continues a sentence that starts with the server's name, and may still have
/// secrets in it.
class Failure : public std::runtime_error {
 public:
  enum class Kind { unavailable, timeout, bad_response, protocol_error, http_error };

  Failure(Kind kind, const std::string& text, int number = 0)
      : std::runtime_error(text), kind_(kind), number_(number) {}

  Kind kind() const { return kind_; }
  /// The JSON-RPC code or the HTTP status, for those two kinds.
  int number() const { return number_; }

 private:
  Kind kind_;
  int number_;
};

inline Failure unavailable(const std::string& text) { return {Failure::Kind::unavailable, text}; }
inline Failure bad_response(const std::string& text) { return {Failure::Kind::bad_response, text}; }

/// The failure as scripts and people get to see it, followed by the end of what the server has logged.
ToolError explain(const Failure& failure, const std::string& server, const std::string& log,
                  const http::Secrets& secrets);

}  // namespace toolcell::mcp
