#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>

#include <boost/asio/posix/stream_descriptor.hpp>

#include "base/descriptor.hpp"
#include "lines/line_output.hpp"

namespace toolcell::cli {

/// Writes lines to a descriptor without ever waiting for its reader. Lines that are queued together are joined.
class OutputQueue final : public lines::LineOutput {
 public:
  /// `on_error` gets the errno value of the first write that fails. Nothing is written after that.
  OutputQueue(const boost::asio::any_io_executor& executor, Descriptor descriptor, std::size_t full_bytes,
              std::function<void(int error)> on_error);
  OutputQueue(const OutputQueue&) = delete;
  OutputQueue& operator=(const OutputQueue&) = delete;
  ~OutputQueue() override;

  void write(std::string line) override;
  bool is_full() const override { return queued_ - written_ > full_bytes_; }
  void when_written(std::function<void(bool written)> callback) override;
  void when_closed(std::function<void()> callback) override;

  /// Writes what the reader has room for now.
  void flush();

 private:
  struct Waiter {
    /// The value of `queued_` when it began to wait.
    std::size_t position;
    std::function<void(bool)> callback;
  };

  void flush_soon();

  /// The descriptor's original flags. They are restored, so that a terminal is not left non-blocking.
  int flags_;
  boost::asio::posix::stream_descriptor stream_;
  std::size_t full_bytes_;
  std::function<void(int)> on_error_;
  std::deque<std::string> chunks_;
  /// How much of the first chunk has been written.
  std::size_t offset_ = 0;
  // Bytes since the start.
  std::size_t queued_ = 0;
  std::size_t written_ = 0;
  std::deque<Waiter> waiters_;
  bool flush_is_due_ = false;
  bool failed_ = false;
};

}  // namespace toolcell::cli
