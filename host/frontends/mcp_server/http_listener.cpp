#include "mcp_server/http_listener.hpp"

#include <sstream>
#include <stdexcept>

#include "base/concat.hpp"

namespace toolcell::mcp_server {

std::string serve_http(const boost::asio::any_io_executor& executor, Server& server, HttpOptions options) {
  const std::optional<net::tcp::endpoint> address = net::read_endpoint(options.address);
  if (!address)
    throw std::invalid_argument(
        concat('"', options.address, "\" is not PORT or HOST:PORT, with localhost or an IP address"));
  if (!address->address().is_loopback() && options.access.token.empty()) {
    throw std::invalid_argument(concat("other machines could run scripts at ", options.address,
                                       ", so it needs a bearer token: set TOOLCELL_MCP_TOKEN or give --token-file"));
  }
  net::raise_descriptor_limit();
  const auto endpoint = std::make_shared<HttpEndpoint>(server, std::move(options.access));
  const http_server::Limits limits{.connections = options.connections, .body_bytes = server.message_bytes};
  try {
    std::ostringstream url;
    url << "http://" << http_server::serve(executor, *address, endpoint, limits, options.control) << endpoint_path;
    return url.str();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(concat("cannot listen on ", options.address, ": ", error.code().message()));
  }
}

}  // namespace toolcell::mcp_server
