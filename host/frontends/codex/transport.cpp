#include "codex/transport.hpp"

#include <fcntl.h>

#include <array>
#include <csignal>
#include <set>
#include <utility>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>

#include "async/alarm.hpp"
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
/// For the clients to take their GOAWAY, after SIGTERM.
constexpr std::chrono::seconds time_to_go_away{1};

class ClientConnection;

/// The open connections. On SIGTERM it has each say GOAWAY, and then lets the signal end the process.
class Connections {
 public:
  explicit Connections(const asio::any_io_executor& executor)
      : signals_(executor, SIGTERM), give_up_(executor, terminate) {}

  static std::shared_ptr<Connections> make(const asio::any_io_executor& executor) {
    auto made = std::make_shared<Connections>(executor);
    made->signals_.async_wait([weak = std::weak_ptr(made)](error_code, int) {
      if (const auto self = weak.lock()) self->shut_down();
    });
    return made;
  }

  bool has_room() const { return !is_shutting_down_ && open_.size() < max_connections; }
  void add(ClientConnection& connection) { open_.insert(&connection); }
  void remove(ClientConnection& connection) {
    open_.erase(&connection);
    if (is_shutting_down_ && open_.empty()) terminate();
  }

 private:
  void shut_down();
  static void terminate() {
    std::signal(SIGTERM, SIG_DFL);
    std::raise(SIGTERM);
  }

  asio::signal_set signals_;
  Alarm give_up_;
  std::set<ClientConnection*> open_;
  bool is_shutting_down_ = false;
};

/// One client. Its pending read keeps it alive.
class ClientConnection : public std::enable_shared_from_this<ClientConnection> {
 public:
  ClientConnection(const asio::any_io_executor& executor, int input, int output, Load& load, RequestHandler handler,
                   std::shared_ptr<Connections> all)
      : all_(std::move(all)),
        input_(executor, duplicate(input).release()),
        output_(executor, duplicate(output).release()),
        connection_(load, std::move(handler), [this] { write_soon(); }),
        deadline_(executor, [this] { expire_calls(); }) {
    all_->add(*this);
  }
  ClientConnection(const ClientConnection&) = delete;
  ClientConnection& operator=(const ClientConnection&) = delete;
  ~ClientConnection() { all_->remove(*this); }

  void go_away() { connection_.go_away(); }

  void start() {
    write_soon();
    read();
  }

 private:
  void read() {
    input_.async_read_some(asio::buffer(*received_), [self = shared_from_this()](error_code error, std::size_t size) {
      if (!error) self->connection_.consume({self->received_->data(), size}, Clock::now());
      self->deadline_.set(self->connection_.next_deadline());
      if (error || self->connection_.is_over()) {
        self->close();
      } else {
        self->read();
      }
    });
  }

  void expire_calls() {
    connection_.expire(Clock::now());
    deadline_.set(connection_.next_deadline());
  }

  /// Waits for the handlers that are ready, so that all their output goes out in one write.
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

  std::shared_ptr<Connections> all_;
  asio::posix::stream_descriptor input_;
  asio::posix::stream_descriptor output_;
  GrpcConnection connection_;
  Alarm deadline_;
  std::unique_ptr<Buffer> received_ = std::make_unique_for_overwrite<Buffer>();
  std::string unwritten_;
  bool writing_ = false;
};

void Connections::shut_down() {
  is_shutting_down_ = true;
  if (open_.empty()) terminate();
  for (ClientConnection* connection : open_) connection->go_away();
  give_up_.set(Clock::now() + time_to_go_away);
}

}  // namespace

void serve_stdio(const asio::any_io_executor& executor, Load& load, RequestHandler handler) {
  // A larger pipe takes fewer turns to carry a large result. Anything but a pipe refuses, which does no harm.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) ::fcntl(fd, F_SETPIPE_SZ, int{transfer_bytes});
  std::make_shared<ClientConnection>(executor, STDIN_FILENO, STDOUT_FILENO, load, std::move(handler),
                                     Connections::make(executor))
      ->start();
}

tcp::endpoint serve_tcp(const asio::any_io_executor& executor, const tcp::endpoint& address, Load& load,
                        RequestHandler handler) {
  auto serve = [executor, &load, handler = std::move(handler), all = Connections::make(executor)](tcp::socket socket) {
    const int fd = socket.native_handle();
    if (all->has_room()) std::make_shared<ClientConnection>(executor, fd, fd, load, handler, all)->start();
  };
  return net::listen(executor, address, std::move(serve));
}

}  // namespace toolcell::codex
