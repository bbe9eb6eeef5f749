#include "net/listener.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <charconv>
#include <chrono>
#include <memory>

#include <boost/asio/steady_timer.hpp>

#include "base/descriptor.hpp"

namespace toolcell::net {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

void close_on_exec(int fd) { check(::fcntl(fd, F_SETFD, FD_CLOEXEC), "fcntl"); }

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(const asio::any_io_executor& executor, const tcp::endpoint& address, std::function<void(tcp::socket)> serve,
           const std::stop_token& stop)
      : acceptor_(executor, address), pause_(executor), serve_(std::move(serve)), on_stop_(stop, [this] { close(); }) {
    close_on_exec(acceptor_.native_handle());
  }

  tcp::endpoint address() const { return acceptor_.local_endpoint(); }

  void accept() {
    if (!acceptor_.is_open()) return;
    acceptor_.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      const bool served = !error && self->serve(std::move(socket));
      // Trying again at once would only spin if descriptors have run out.
      self->pause_.expires_after(std::chrono::milliseconds(served ? 0 : 100));
      self->pause_.async_wait([self](error_code) { self->accept(); });
    });
  }

 private:
  bool serve(tcp::socket socket) {
    try {
      close_on_exec(socket.native_handle());
      socket.set_option(tcp::no_delay(true));
      serve_(std::move(socket));
      return true;
    } catch (const std::runtime_error&) {
      return false;
    }
  }

  /// Serves the connections that the kernel has queued first. Closing would reset them, and their clients could not
  /// tell whether their requests had run.
  void close() {
    error_code error;
    acceptor_.non_blocking(true, error);
    while (!error) {
      tcp::socket socket = acceptor_.accept(error);
      if (!error) serve(std::move(socket));
    }
    acceptor_.close(error);
  }

  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::function<void(tcp::socket)> serve_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace

std::optional<tcp::endpoint> read_endpoint(std::string_view text) {
  const std::size_t port_start = text.rfind(':') + 1;
  std::string_view host = text.substr(0, port_start == 0 ? 0 : port_start - 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  error_code not_an_address;
  const asio::ip::address address =
      asio::ip::make_address(host.empty() || host == "localhost" ? "127.0.0.1" : host, not_an_address);
  std::uint16_t port = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, not_a_port] = std::from_chars(text.data() + port_start, end, port);
  if (not_an_address || not_a_port != std::errc{} || stop != end) return std::nullopt;
  return tcp::endpoint(address, port);
}

tcp::endpoint listen(const asio::any_io_executor& executor, const tcp::endpoint& address,
                     std::function<void(tcp::socket)> serve, const std::stop_token& stop) {
  const auto listener = std::make_shared<Listener>(executor, address, std::move(serve), stop);
  listener->accept();
  return listener->address();
}

void raise_descriptor_limit() {
  rlimit limit{};
  check(::getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  check(::setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

}  // namespace toolcell::net
