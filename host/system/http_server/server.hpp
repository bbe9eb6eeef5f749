#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>

#include "http_server/handler.hpp"
#include "net/listener.hpp"

namespace toolcell::http_server {

struct Limits {
  /// Further connections get the status 503.
  std::size_t connections = 0;
  /// A larger request gets the status 413.
  std::size_t body_bytes = 0;
};

/// What it takes to end a server without cutting a response short. Use it on the server's executor.
struct Control {
  /// The requests whose head has come, and whose response has not been written in full.
  std::size_t open_requests = 0;
  /// Has new connections refused. Those that are open are still served.
  std::stop_source listening{};
};

/// Serves HTTP/1.0 and 1.1 for as long as the executor runs. Returns the address that was bound, or throws
/// boost::system::system_error.
net::tcp::endpoint serve(const boost::asio::any_io_executor& executor, const net::tcp::endpoint& address,
                         std::shared_ptr<Handler> handler, Limits limits,
                         std::shared_ptr<Control> control = std::make_shared<Control>());

}  // namespace toolcell::http_server
