#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/ip/tcp.hpp>

namespace toolcell::net {

using boost::asio::ip::tcp;

/// Reads `PORT` or `HOST:PORT`, where the host is `localhost` or an IP address. A port alone is on 127.0.0.1.
std::optional<tcp::endpoint> read_endpoint(std::string_view text);

/// Gives `serve` each connection for as long as the executor runs. If `serve` throws std::runtime_error, that
/// connection is closed. After `stop`, which must be requested on the executor, new connections are refused. Returns
/// the address that was bound, or throws boost::system::system_error.
tcp::endpoint listen(const boost::asio::any_io_executor& executor, const tcp::endpoint& address,
                     std::function<void(tcp::socket)> serve, const std::stop_token& stop = {});

/// Each connection and each live cell takes a descriptor, and the usual soft limit is below what a server allows
/// itself.
void raise_descriptor_limit();

}  // namespace toolcell::net
