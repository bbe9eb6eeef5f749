#pragma once

#include <functional>

#include <boost/asio/any_io_executor.hpp>

#include "mcp_server/client.hpp"

namespace toolcell::mcp_server {

/// Serves one client on standard input and output, a message to a line. When the input ends or the output fails, it
/// cancels the open requests, writes what it still can, and calls `on_end`. The program must ignore SIGPIPE.
void serve_stdio(const boost::asio::any_io_executor& executor, Server& server, std::function<void()> on_end);

}  // namespace toolcell::mcp_server
