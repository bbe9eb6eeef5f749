#pragma once

#include <stdexcept>
#include <string>

namespace toolcell::codex {

/// The gRPC status codes that we use.
enum class Code {
  ok = 0,
  cancelled = 1,
  invalid_argument = 3,
  deadline_exceeded = 4,
  not_found = 5,
  already_exists = 6,
  resource_exhausted = 8,
  failed_precondition = 9,
  out_of_range = 11,
  unimplemented = 12,
  internal = 13,
  unavailable = 14,
};

/// Thrown while a request is being taken in, this ends it with that status.
class RpcError : public std::runtime_error {
 public:
  RpcError(Code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace toolcell::codex
