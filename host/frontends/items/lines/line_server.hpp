#pragma once

// The line protocol of docs/line-protocol.md: lines in, lines out, and no descriptors.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lines/line_queue.hpp"
#include "lines/lost_checkpoints.hpp"
#include "lines/session_table.hpp"

namespace toolcell::lines {

/// Serves one client. Call its members on the host's executor, and keep it until `on_done` or the executor's end.
class LineServer {
 public:
  /// Throws std::invalid_argument if no session could open with the defaults.
  LineServer(const Host& host, LineOutput& output, LineServerOptions options);

  /// Queues lines. Each is taken in a turn of its own, so a flood of them delays no timer or signal.
  void receive(std::vector<InputLine> lines);
  /// Ends everything at once, and drops the queued lines.
  void close();

  /// Puts an MCP server's question to the client.
  void ask(const McpElicitation& question, std::function<void(McpAnswer)> reply) {
    sessions_.ask(question, std::move(reply));
  }
  /// The `session` of the session whose events have this id. Null for the default session, and for one that is not
  /// ours.
  Json name_of(const std::string& session_id) const;

 private:
  using Name = SessionName;
  /// Runs on another thread, and returns what is left to do on ours.
  using SlowWork = std::function<std::function<void()>(const InputLine&)>;

  void take_next_soon();
  void take_next();
  void take(InputLine line);
  void route(const Name& name, const Json& request, InputLine& line);
  void refuse(const Name& name, const Json& request, const InputLine& line, const std::exception& error);
  /// Opens the default session if need be. Throws if there is no such session.
  SessionTable::Pointer session(const Name& name);

  void take_open(const Name& name, const Json& request, InputLine& line);
  void take_session_request(const Name& name, const Json& request, InputLine& line);
  bool uses_containers(const Name& name, const Json& fields) const;
  void take_container_request(const Name& name, const Json& request, InputLine& line);
  /// Moves `line` to another thread for `work`. The session's later lines wait for that, and for `on_done`.
  void take_in_background(const Name& name, const Json& request, InputLine& line, SlowWork work,
                          std::function<void()> on_done);
  void release_held_lines(const Name& name);

  void finish();
  void report_if_done();

  Host host_;
  LineOutput* output_;
  LineServerOptions options_;
  ContainerLines containers_;
  ServerRequests server_requests_;
  SessionTable sessions_;
  LostCheckpoints lost_checkpoints_;

  /// A session is held while it opens, and while one of its lines is carried out in the background.
  LineQueue queue_;
  /// While a container request is under way, later lines that may use a container wait, whatever their session. These
  /// are the sessions that are held for that.
  std::optional<std::vector<Name>> waiting_for_containers_;
  std::size_t background_jobs_ = 0;
  bool turn_is_due_ = false;
  bool input_ended_ = false;
  /// No more lines are taken.
  bool stopping_ = false;
  /// A `toolcell.open` of the default session has failed. It must not open by itself, without that line's restrictions.
  bool default_session_refused_ = false;
  /// The client opens its sessions itself, so a request that names none has probably lost its `session`.
  bool has_seen_open_ = false;
};

}  // namespace toolcell::lines
