#pragma once

// How messages reach a server. Everything in this layer but McpClient itself belongs to the client's thread.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <toolcell/mcp.hpp>

#include "async/tasks.hpp"
#include "base/concat.hpp"
#include "files/program_files.hpp"
#include "mcp/failure.hpp"
#include "mcp_wire/headers.hpp"

namespace toolcell::mcp {

/// Between tries at something that keeps failing.
inline constexpr std::chrono::milliseconds longest_pause{30'000};

using RequestId = std::int64_t;

inline constexpr std::size_t max_message_bytes = 64 * mebibyte;

inline Failure oversized_message() {
  return bad_response(concat("sent a message of over ", max_message_bytes / mebibyte, " MiB"));
}

/// What a transport reports to.
class Receiver {
 public:
  /// `stream` is the request in answer to which the message came, if the transport can tell.
  virtual void receive(Json message, std::optional<RequestId> stream) = 0;
  /// The same for text that should be a message. Returns false if it is not one that the receiver has a use for.
  virtual bool receive_text(const std::string& text, std::optional<RequestId> stream) = 0;
  /// Whether the request has yet to get its response, and someone still waits for that.
  virtual bool is_awaited(RequestId id) const = 0;
  /// So many bytes are held for the response to this request. If that is too many, the request fails.
  virtual void reserve(RequestId id, std::size_t bytes) = 0;
  /// The server no longer knows the session. Requests that are under way each get their own answer.
  virtual void end_session() = 0;
  /// No response to this request will come.
  virtual void fail(RequestId id, const Failure& failure) = 0;
  /// Nothing more will come at all.
  virtual void fail_all(const Failure& failure) = 0;

 protected:
  ~Receiver() = default;
};

/// One run of a program, or one session with an endpoint.
class Transport {
 public:
  virtual ~Transport() = default;

  /// Throws Failure. `receiver` is used until close() is called.
  virtual Awaitable<> open(Receiver& receiver, Time deadline, std::stop_token stop) = 0;
  virtual void send(const Json& message, Headers headers) = 0;
  /// Nobody waits for the response to this request any more.
  virtual void release(RequestId id, bool answered) = 0;
  /// Gives the server a moment to end in good order, and completes when it is gone.
  virtual Awaitable<> close() = 0;
  /// The end of what the server has printed beside its messages.
  virtual std::string log() const = 0;
};

/// Keeps scripts from editing a server's program, which may be started again at any time.
files::TrustedProgram trust_program(const McpProgram& program);
std::shared_ptr<Transport> stdio_transport(McpProgram program, files::TrustedProgram trusted,
                                           std::filesystem::path helper_dir);

class TokenSource;

// These two throw Failure. `tokens` may be null.

std::shared_ptr<Transport> streamable_http_transport(const boost::asio::any_io_executor& executor,
                                                     const McpEndpoint& endpoint, std::shared_ptr<TokenSource> tokens);
std::shared_ptr<Transport> sse_transport(const boost::asio::any_io_executor& executor, const McpEndpoint& endpoint,
                                         std::shared_ptr<TokenSource> tokens);

}  // namespace toolcell::mcp
