#include "mcp_server/http_listener.hpp"

#include <fcntl.h>

#include <charconv>
#include <chrono>
#include <sstream>
#include <stdexcept>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "mcp_server/http_connection.hpp"

namespace toolcell::mcp_server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

class Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(const asio::any_io_executor& executor, const tcp::endpoint& address, std::shared_ptr<Site> site)
      : acceptor_(executor, address), pause_(executor), site_(std::move(site)) {
    check(::fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC), "fcntl");
  }

  std::string url() const {
    std::ostringstream text;
    text << "http://" << acceptor_.local_endpoint() << endpoint_path;
    return text.str();
  }

  void accept() {
    acceptor_.async_accept([self = shared_from_this()](error_code error, tcp::socket socket) {
      if (!error) self->serve(std::move(socket));
      // Trying again at once would only spin if descriptors have run out.
      self->pause_.expires_after(error ? 100ms : 0ms);
      self->pause_.async_wait([self](error_code) { self->accept(); });
    });
  }

 private:
  void serve(tcp::socket socket) {
    // So many more than the limit are told why they are refused, and the rest are closed.
    constexpr std::size_t most_being_refused = 64;
    if (site_->connections >= site_->most_connections + most_being_refused) return;
    ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
    error_code ignored;
    socket.set_option(tcp::no_delay(true), ignored);
    serve_connection(std::move(socket), site_);
  }

  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::shared_ptr<Site> site_;
};

tcp::endpoint endpoint_at(std::string_view text) {
  const std::size_t port_start = text.rfind(':') + 1;
  std::string_view host = text.substr(0, port_start == 0 ? 0 : port_start - 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  error_code not_an_address;
  const asio::ip::address address =
      asio::ip::make_address(host.empty() || host == "localhost" ? "127.0.0.1" : host, not_an_address);
  std::uint16_t port = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, not_a_port] = std::from_chars(text.data() + port_start, end, port);
  if (not_an_address || not_a_port != std::errc{} || stop != end)
    throw std::invalid_argument(concat('"', text, "\" is not PORT or HOST:PORT, with localhost or an IP address"));
  return {address, port};
}

}  // namespace

std::string serve_http(const asio::any_io_executor& executor, Server& server, HttpOptions options) {
  const tcp::endpoint address = endpoint_at(options.address);
  if (!address.address().is_loopback() && options.access.token.empty()) {
    throw std::invalid_argument(concat("other machines could run scripts at ", options.address,
                                       ", so it needs a bearer token: set TOOLCELL_MCP_TOKEN or give --token-file"));
  }
  auto site = std::make_shared<Site>(Site{{server, std::move(options.access)}, options.connections});
  try {
    const auto listener = std::make_shared<Listener>(executor, address, std::move(site));
    listener->accept();
    return listener->url();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(concat("cannot listen on ", options.address, ": ", error.code().message()));
  }
}

}  // namespace toolcell::mcp_server
