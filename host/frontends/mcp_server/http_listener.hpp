#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <boost/asio/any_io_executor.hpp>

#include "http_server/server.hpp"
#include "mcp_server/http_endpoint.hpp"

namespace toolcell::mcp_server {

struct HttpOptions {
  /// `HOST:PORT`, or only the port for 127.0.0.1. Port 0 picks a free one.
  std::string address{};
  HttpAccess access{};
  std::size_t connections = 512;
  std::shared_ptr<http_server::Control> control = std::make_shared<http_server::Control>();
};

/// Serves for as long as the executor runs, and returns the endpoint's URL. Throws std::invalid_argument for an address
/// that is malformed, or is not loopback and has no token, and std::runtime_error if it cannot be bound.
std::string serve_http(const boost::asio::any_io_executor& executor, Server& server, HttpOptions options);

}  // namespace toolcell::mcp_server
