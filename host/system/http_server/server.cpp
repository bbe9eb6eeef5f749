#include "http_server/server.hpp"

#include <deque>

#include "http_server/connection.hpp"

namespace toolcell::http_server {
namespace {

/// So many connections over the limit may wait to have their request read before it is refused.
constexpr std::size_t max_waiting_for_refusal = 64;

}  // namespace

net::tcp::endpoint serve(const boost::asio::any_io_executor& executor, const net::tcp::endpoint& address,
                         std::shared_ptr<Handler> handler, Limits limits, std::shared_ptr<Control> control) {
  const std::stop_token stop = control->listening.get_token();
  auto accept = [server = std::make_shared<ServerState>(ServerState{std::move(handler), limits, std::move(control)}),
                 refused = std::deque<std::weak_ptr<Connection>>()](net::tcp::socket socket) mutable {
    const auto connection = std::make_shared<Connection>(std::move(socket), server);
    connection->await_request();
    if (!connection->is_over_limit()) return;
    refused.push_back(connection);
    if (refused.size() <= max_waiting_for_refusal) return;
    if (const auto oldest = refused.front().lock()) oldest->refuse_and_close();
    refused.pop_front();
  };
  return net::listen(executor, address, std::move(accept), stop);
}

}  // namespace toolcell::http_server
