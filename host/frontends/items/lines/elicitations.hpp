#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include <toolcell/mcp.hpp>

#include "lines/session_output.hpp"

namespace toolcell::lines {

/// The questions of MCP servers that have been put to the client, and have no answer yet.
class Elicitations {
 public:
  explicit Elicitations(boost::asio::any_io_executor executor) : executor_(std::move(executor)) {}

  /// Writes the `toolcell.request` line, and `toolcell.cancelled` if the server stops waiting. `line` has the line's
  /// type, and the request and cell that the question belongs to.
  void ask(const SessionOutput& output, Json line, const McpElicitation& question,
           std::function<void(McpAnswer)> reply);
  /// Returns whether a `toolcell.response` line was to a server's question. Throws std::invalid_argument if it is
  /// malformed.
  bool take(const Json& response);
  void cancel_all();

 private:
  struct OpenQuestion {
    std::function<void(McpAnswer)> reply;
    std::unique_ptr<std::stop_callback<std::function<void()>>> on_stop;
  };
  using Table = std::map<std::string, OpenQuestion>;

  boost::asio::any_io_executor executor_;
  std::shared_ptr<Table> open_ = std::make_shared<Table>();
};

}  // namespace toolcell::lines
