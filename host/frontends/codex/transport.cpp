#include "codex/transport.hpp"

#include <fcntl.h>

#include <array>
#include <utility>
#include <vector>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>

#include "base/spawn.hpp"
#include "codex/grpc_connection.hpp"
#include "net/listener.hpp"

namespace toolcell::codex {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t transfer_bytes = std::size_t{256} * 1024;
/// Each takes two of the descriptors that cells need.
constexpr std::size_t max_connections = 512;

/// One client. Its pending read keeps it alive.
class ClientConnection : public std::enable_shared_from_this<ClientConnection> {
 public:
  ClientConnection(const asio::any_io_executor& executor, int input, int output, Load& load, RequestHandler handler)
      : input_(executor, duplicate(input).release()),
        output_(executor, duplicate(output).release()),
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

}  // namespace

void serve_stdio(const asio::any_io_executor& executor, Load& load, RequestHandler handler) {
  // A larger pipe takes fewer turns to carry a large result. Anything but a pipe refuses, which does no harm.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETPIPE_SZ, int{transfer_bytes});
  std::make_shared<ClientConnection>(executor, STDIN_FILENO, STDOUT_FILENO, load, std::move(handler))->start();
}

tcp::endpoint serve_tcp(const asio::any_io_executor& executor, const tcp::endpoint& address, Load& load,
                        RequestHandler handler) {
  auto serve = [executor, &load, handler = std::move(handler),
                clients = std::vector<std::weak_ptr<ClientConnection>>()](tcp::socket socket) mutable {
    std::erase_if(clients, [](const std::weak_ptr<ClientConnection>& client) { return client.expired(); });
    if (clients.size() >= max_connections) return;
    const auto client =
        std::make_shared<ClientConnection>(executor, socket.native_handle(), socket.native_handle(), load, handler);
    clients.push_back(client);
    client->start();
  };
  return net::listen(executor, address, std::move(serve));
}

}  // namespace toolcell::codex
