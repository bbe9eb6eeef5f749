#pragma once

#include <functional>
#include <memory>

#include "async/alarm.hpp"
#include "http_server/server.hpp"
#include "mcp_server/script_tools.hpp"

namespace toolcell::mcp_server {

/// Ends an HTTP server in order. It takes on no more work and waits for what it has; then it stops listening, closes
/// the sessions, and waits for their last responses to be written.
class Drain {
 public:
  /// The server and the tools must outlive it.
  Drain(const boost::asio::any_io_executor& executor, Server& server, ScriptTools& tools)
      : server_(&server), tools_(&tools), next_look_(executor, [this] { look(); }) {}

  /// For HttpOptions.
  const std::shared_ptr<http_server::Control>& control() const { return http_; }
  /// Scripts that still run after `time` are terminated.
  void start(Clock::duration time, std::function<void()> done);

 private:
  void close_sessions(std::function<void()> done);
  void wait_until(std::function<bool()> is_over, Clock::duration time, std::function<void()> then);
  void look();

  Server* server_;
  ScriptTools* tools_;
  std::shared_ptr<http_server::Control> http_ = std::make_shared<http_server::Control>();
  std::function<bool()> is_over_;
  std::function<void()> then_;
  Time deadline_;
  Alarm next_look_;
};

}  // namespace toolcell::mcp_server
