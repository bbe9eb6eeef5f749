#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include <toolcell/mcp.hpp>

#include "lines/session_output.hpp"

namespace toolcell::lines {

/// What the client has been asked for MCP servers and has not answered yet: their questions, and their tokens.
class ServerRequests {
 public:
  explicit ServerRequests(boost::asio::any_io_executor executor) : executor_(std::move(executor)) {}

  // Each request is a `toolcell.request` line, followed by `toolcell.cancelled` if nobody waits for the answer any
  // more.

  /// `line` has the line's type, and the request and cell that the question belongs to.
  void ask(const SessionOutput& output, Json line, const McpElicitation& question,
           std::function<void(McpAnswer)> reply);
  /// Has the client asked for the tokens of the endpoints that have no other way to get them.
  void supply_tokens(std::vector<McpServer>& servers, const SessionOutput& output);

  /// Whether a line is the client's answer to one of these. It may have crossed with the request's withdrawal.
  static bool is_response(const Json& line);
  /// Takes such a line. Throws std::invalid_argument if it is malformed.
  void take(const Json& response);
  /// The client will answer nothing more. Open and later requests are answered as if with an error.
  void end();

 private:
  /// Is given the client's line, or null if that has an error or will not come. Throws if the line is malformed.
  using Handler = std::function<void(const Json& response)>;

  struct Waiting {
    Handler on_response;
    std::unique_ptr<std::stop_callback<std::function<void()>>> on_stop;
  };
  using Table = std::map<std::string, Waiting>;

  void ask_for_token(const SessionOutput& output, const McpTokenRequest& request,
                     std::function<void(std::string)> reply);
  void send(const SessionOutput& output, Json line, const Json& details, const std::stop_token& stop,
            Handler on_response);

  boost::asio::any_io_executor executor_;
  std::shared_ptr<Table> open_ = std::make_shared<Table>();
  bool has_ended_ = false;
};

}  // namespace toolcell::lines
