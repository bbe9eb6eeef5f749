#pragma once

// One gRPC call: the framing of its messages, and what it holds in memory. It knows nothing of HTTP/2.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <toolcell/limits.hpp>

#include "base/charge.hpp"
#include "codex/rpc_error.hpp"

namespace google::protobuf {
class MessageLite;
}

namespace toolcell::codex {

using Message = google::protobuf::MessageLite;

inline constexpr std::size_t max_message_bytes = 64 * mebibyte;
inline constexpr std::size_t max_requests = 8192;

/// What all the calls in the process hold together.
struct Load {
  std::size_t requests = 0;
  /// The announced sizes of the requests that are still arriving.
  std::size_t arriving_bytes = 0;
  /// Replies that clients have yet to take.
  std::size_t unsent_bytes = 0;
};

/// Lives on the runtime's strand. Its connection must end it with detach().
class Rpc {
 public:
  /// `on_reply` is called whenever there is more to send.
  /// `unread_bytes` is shared by the calls of one connection.
  Rpc(Load& load, Meter unread_bytes, std::function<void()> on_reply);
  Rpc(const Rpc&) = delete;
  Rpc& operator=(const Rpc&) = delete;

  // For the service. Once the call is over, writing to it does nothing.

  /// Decodes the request and frees its bytes. Throws RpcError.
  void read(Message& request);
  /// Sends the response's headers without waiting for a message.
  void begin();
  /// False if the message is over `max_message_bytes`, and so is not sent.
  bool send(const Message& message);
  void finish(Code code = Code::ok, std::string_view text = {});
  /// Sends the last message and finishes, with `out_of_range` if it is too large.
  void reply(const Message& message);
  /// Calls `handler` if the client gives up before the call is finished.
  void on_reset(std::function<void()> handler);

  bool is_open() const { return !status_; }
  /// Positions in the stream of replies: how much has been queued, and how much of that has left.
  std::uint64_t queued() const { return queued_; }
  std::uint64_t taken() const { return taken_; }
  /// Whether this connection or the process has so many unread replies that requests for more should be refused.
  bool is_congested() const;

  // For the connection.

  struct Status {
    Code code;
    /// Percent-encoded.
    std::string text;
  };

  /// Adds to the request. Finishes the call if that is malformed or there is no room for it.
  void receive(std::string_view bytes);
  /// Finishes the call, and has the service give it up as if the client had reset it.
  void abort(Code code, std::string_view text);
  /// Moves queued replies into `buffer`, and says how much of it they fill.
  std::size_t take(std::span<std::uint8_t> buffer);
  const std::optional<Status>& status() const { return status_; }
  /// The stream is gone: frees all that the call holds. Returns the reset handler if the call was still open.
  std::function<void()> detach();

 private:
  void expect_body();
  std::string release_body();

  Load* load_;
  Meter unread_bytes_;
  std::function<void()> on_reply_;
  std::function<void()> on_reset_;
  std::string prefix_;
  std::string body_;
  std::size_t announced_ = 0;
  std::deque<std::string> replies_;
  std::size_t taken_of_first_ = 0;
  std::uint64_t queued_ = 0;
  std::uint64_t taken_ = 0;
  std::optional<Status> status_;
};

using RpcPtr = std::shared_ptr<Rpc>;

/// Is given each request that has arrived in full, with its `:path`. It may throw.
using RequestHandler = std::function<void(std::string_view path, const RpcPtr& rpc)>;

}  // namespace toolcell::codex
