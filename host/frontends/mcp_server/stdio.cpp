#include "mcp_server/stdio.hpp"

#include <fcntl.h>

#include <array>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>

#include <toolcell/limits.hpp>

#include "base/descriptor.hpp"
#include "net/write_queue.hpp"

namespace toolcell::mcp_server {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

/// No more requests are read while the client has this much to read.
constexpr std::size_t most_backlog = 16 * mebibyte;

/// Asio makes a descriptor non-blocking, which a terminal's next user would be left with.
class BorrowedStream {
 public:
  BorrowedStream(const asio::any_io_executor& executor, int fd)
      : flags_(check(::fcntl(fd, F_GETFL), "cannot use standard input and output")),
        stream_(executor, check(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot use standard input and output")) {}
  BorrowedStream(const BorrowedStream&) = delete;
  BorrowedStream& operator=(const BorrowedStream&) = delete;
  ~BorrowedStream() { ::fcntl(stream_.native_handle(), F_SETFL, flags_); }

  asio::posix::stream_descriptor* operator->() { return &stream_; }

 private:
  int flags_;
  asio::posix::stream_descriptor stream_;
};

/// The reply to every message, since they all share one way back.
class Pipe : public Reply, public std::enable_shared_from_this<Pipe> {
 public:
  Pipe(const asio::any_io_executor& executor, Server& server, std::function<void()> on_end)
      : input_(executor, STDIN_FILENO),
        output_(executor, STDOUT_FILENO),
        client_(std::make_shared<Client>(server)),
        message_bytes_(server.message_bytes),
        on_end_(std::move(on_end)) {}

  bool can_send() const override { return !ending_; }
  std::size_t backlog() const override { return unwritten_.size(); }
  void send(const Json& message) override {
    if (!ending_ && unwritten_.add(JsonText(message).release() + '\n')) write();
  }
  void finish(const Json& response) override { send(response); }
  void drop() override {}

  /// Takes the lines that have come, and reads on, unless the client is behind.
  void read() {
    while (!unread_.empty() && backlog() <= most_backlog) {
      const std::size_t end = std::min(unread_.find('\n'), unread_.size());
      // One byte over the limit is enough to be refused.
      line_ += unread_.substr(0, std::min(end, message_bytes_ + 1 - line_.size()));
      if (end < unread_.size()) take_line();
      unread_.remove_prefix(std::min(end + 1, unread_.size()));
    }
    held_back_ = !unread_.empty();
    if (held_back_) return;
    input_->async_read_some(asio::buffer(received_), [self = shared_from_this()](error_code error, std::size_t size) {
      if (self->ending_) return;
      self->unread_ = {self->received_.data(), size};
      if (error) {
        self->take_line();
        self->end(self->backlog() == 0);
      } else {
        self->read();
      }
    });
  }

 private:
  void take_line() {
    const std::string line = std::exchange(line_, {});
    const bool is_blank = line.size() <= message_bytes_ && line.find_first_not_of(" \t\r") == std::string::npos;
    if (!is_blank) client_->receive_line(line, shared_from_this());
  }

  void write() {
    output_->async_write_some(asio::buffer(unwritten_.next()),
                              [self = shared_from_this()](error_code error, std::size_t size) {
                                self->unwritten_.consume(size);
                                self->wrote(error);
                              });
  }

  void wrote(error_code error) {
    if (error || (ending_ && backlog() == 0)) {
      end(true);
      return;
    }
    if (backlog() > 0) write();
    if (held_back_) read();
  }

  void end(bool nothing_to_write) {
    ending_ = true;
    client_->close();
    if (nothing_to_write) on_end_();
  }

  BorrowedStream input_;
  BorrowedStream output_;
  std::shared_ptr<Client> client_;
  std::size_t message_bytes_;
  std::function<void()> on_end_;
  std::array<char, std::size_t{64} * 1024> received_{};
  /// The part of `received_` that has not yet gone into `line_`.
  std::string_view unread_;
  std::string line_;
  net::WriteQueue unwritten_;
  bool held_back_ = false;
  bool ending_ = false;
};

}  // namespace

void serve_stdio(const asio::any_io_executor& executor, Server& server, std::function<void()> on_end) {
  std::make_shared<Pipe>(executor, server, std::move(on_end))->read();
}

}  // namespace toolcell::mcp_server
