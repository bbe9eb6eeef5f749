#pragma once

#include <cstddef>

#include <toolcell/json.hpp>

namespace toolcell::mcp_server {

/// The way back to the sender of one message, which is all that the protocol knows of a transport. It is ended once,
/// by finish() or drop(). Nothing here calls back, and all is harmless once the sender has gone.
class Reply {
 public:
  virtual ~Reply() = default;

  /// Whether send() would reach the client.
  virtual bool can_send() const = 0;
  /// The bytes that the client has yet to read.
  virtual std::size_t backlog() const = 0;
  /// Sends a notification or a request, ahead of the response.
  virtual void send(const Json& message) = 0;
  virtual void finish(const Json& response) = 0;
  /// There will be no response.
  virtual void drop() = 0;
};

}  // namespace toolcell::mcp_server
