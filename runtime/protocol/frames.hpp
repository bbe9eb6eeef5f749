#pragma once

// The messages as bytes. A frame is a 32-bit length, then the message's place in its variant, then its fields in
// order. Both ends are one build on one machine, so numbers are in native byte order.

#include <cstddef>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "protocol/messages.hpp"

namespace toolcell::protocol {

/// The other end sent something that it never should.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// In what follows, Message is Command, Event, Order or Report.

/// Appends one frame to `out`, allocating only if that lacks the capacity.
template <class Message>
void append_frame(std::string& out, const Message& message);

template <class Message>
std::string to_frame(const Message& message) {
  std::string frame;
  append_frame(frame, message);
  return frame;
}

/// Writes one frame to a blocking descriptor, without copying its large strings. Throws std::system_error.
void write_frame(int descriptor, const Event& event);

/// Reads exactly one whole frame. Throws Violation.
template <class Message>
Message from_frame(std::string_view frame);

/// Cuts a stream of bytes into frames.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_frame_bytes) : max_frame_bytes_(max_frame_bytes) {}

  /// Where to read more bytes to. Then say how many came.
  std::span<char> space();
  void received(std::size_t count) { end_ += count; }

  /// The next Command or Event, once all of it is there. Call it until it gives nothing. Throws Violation.
  template <class Message>
  std::optional<Message> next();

 private:
  std::string_view unread() const { return std::string_view(buffer_).substr(begin_, end_ - begin_); }
  std::optional<std::size_t> announced_size() const;

  std::size_t max_frame_bytes_;
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace toolcell::protocol
