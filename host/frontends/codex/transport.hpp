#pragma once

// Moves bytes between descriptors and a GrpcConnection. On SIGTERM, each connection says GOAWAY before the
// process ends.

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/ip/tcp.hpp>

#include "codex/rpc.hpp"

namespace toolcell::codex {

/// Serves one connection on standard input and output, and releases `handler` when that ends.
void serve_stdio(const boost::asio::any_io_executor& executor, Load& load, RequestHandler handler);

/// Serves whoever connects, for as long as the process runs. Returns the address that was bound, or throws
/// boost::system::system_error.
boost::asio::ip::tcp::endpoint serve_tcp(const boost::asio::any_io_executor& executor,
                                         const boost::asio::ip::tcp::endpoint& address, Load& load,
                                         RequestHandler handler);

}  // namespace toolcell::codex
