#include "codex/transport.hpp"

#include <fcntl.h>

#include <array>
#include <chrono>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/descriptor.hpp"
#include "codex/grpc_connection.hpp"

namespace toolcell::codex {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t transfer_bytes = std::size_t{256} * 1024;

int duplicate(int fd) { return check(::fcntl(fd, F_DUPFD_CLOEXEC, 0), "cannot take over the connection"); }

/// One client. Its pending read keeps it alive.
class Link : public std::enable_shared_from_this<Link> {
 public:
  Link(const asio::any_io_executor& executor, int input, int output, Load& load, RequestHandler handler)
      : input_(executor, duplicate(input)),
        output_(executor, duplicate(output)),
        connection_(load, std::move(handler), [this] { write_soon(); }) {}

  void start() {
    write_soon();
    read();
  }

 private:
  void read() {
    input_.async_read_some(asio::buffer(*received_), [self = shared_from_this()](error_code error, std::size_t size) {
      if (!error) self->connection_.consume({self->received_->data(), size});
      if (error || self->connection_.is_over()) {
        self->close();
      } else {
        self->read();
      }
    });
  }

  /// Waits for the handlers that are ready, so that all they have to say goes out in one write.
  void write_soon() {
    if (std::exchange(writing_, true)) return;
    asio::post(output_.get_executor(), [self = shared_from_this()] { self->write(); });
  }

  void write() {
    connection_.produce(unwritten_, transfer_bytes);
    if (unwritten_.empty()) {
      writing_ = false;
      if (connection_.is_over()) close();
      return;
    }
    output_.async_write_some(asio::buffer(unwritten_), [self = shared_from_this()](error_code error, std::size_t size) {
      self->unwritten_.erase(0, size);
      if (error) {
        self->close();
      } else {
        self->write();
      }
    });
  }

  void close() {
    connection_.hang_up();
    input_.close();
    output_.close();
  }

  using Buffer = std::array<char, transfer_bytes>;

  asio::posix::stream_descriptor input_;
  asio::posix::stream_descriptor output_;
  GrpcConnection connection_;
  std::unique_ptr<Buffer> received_ = std::make_unique_for_overwrite<Buffer>();
  std::string unwritten_;
  bool writing_ = false;
};

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(const asio::any_io_executor& executor, const tcp::endpoint& address, Load& load, RequestHandler handler)
      : acceptor_(executor, address), pause_(executor), load_(&load), handler_(std::move(handler)) {
    check(::fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC), "fcntl");
  }

  tcp::endpoint address() const { return acceptor_.local_endpoint(); }

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      if (!error && self->serve(socket)) {
        self->accept();
        return;
      }
      // Descriptors have run out, most likely. Trying again at once would only spin.
      self->pause_.expires_after(std::chrono::milliseconds(100));
      self->pause_.async_wait([self](error_code) { self->accept(); });
    });
  }

 private:
  bool serve(tcp::socket& socket) {
    try {
      socket.set_option(tcp::no_delay(true));
      const int fd = socket.native_handle();
      std::make_shared<Link>(acceptor_.get_executor(), fd, fd, *load_, handler_)->start();
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  Load* load_;
  RequestHandler handler_;
};

}  // namespace

void serve_stdio(const asio::any_io_executor& executor, Load& load, RequestHandler handler) {
  // A larger pipe takes fewer turns to carry a large result. Anything but a pipe refuses, which does no harm.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETPIPE_SZ, int{transfer_bytes});
  std::make_shared<Link>(executor, STDIN_FILENO, STDOUT_FILENO, load, std::move(handler))->start();
}

tcp::endpoint serve_tcp(const asio::any_io_executor& executor, const tcp::endpoint& address, Load& load,
                        RequestHandler handler) {
  const auto listener = std::make_shared<Listener>(executor, address, load, std::move(handler));
  listener->accept();
  return listener->address();
}

}  // namespace toolcell::codex
