#pragma once

#include <cstddef>
#include <memory>

#include <boost/asio/ip/tcp.hpp>

#include "mcp_server/http_endpoint.hpp"

namespace toolcell::mcp_server {

/// What the connections share.
struct Site {
  HttpEndpoint endpoint;
  std::size_t most_connections;
  std::size_t connections = 0;
};

/// Speaks HTTP/1.1 on the socket until either end closes it, and counts it among the site's connections meanwhile.
void serve_connection(boost::asio::ip::tcp::socket socket, std::shared_ptr<Site> site);

}  // namespace toolcell::mcp_server
