#pragma once

// The line protocol of docs/line-protocol.md: lines in, lines out, and no descriptors.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lines/line_queue.hpp"
#include "lines/line_session.hpp"
#include "lines/lost_checkpoints.hpp"
#include "lines/server_requests.hpp"

namespace toolcell::lines {

struct LineServerOptions {
  /// What a session gets unless its `toolcell.open` says otherwise.
  OpenRequest defaults{};
  /// Of the tools that the host has for all sessions: the entries that are not functions, and the MCP servers.
  std::vector<Json> shared_entries{};
  std::vector<McpListing> shared_listings{};
  std::filesystem::path skill_library{};
  /// Those that are open or closing.
  std::size_t max_sessions = 16'384;
  /// Takes the warnings about a `toolcell.open` without an id, whose client may not look for them in the reply.
  std::function<void(const std::string& warning)> on_warning = [](const std::string&) {};
  /// The default session is opening by itself, so the host's tools are all that it will have.
  std::function<void()> on_default_session = [] {};
  /// The input has ended or close() was called, and every session has closed.
  std::function<void()> on_done = [] {};
};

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
  void ask(const McpElicitation& question, std::function<void(McpAnswer)> reply);
  /// The `session` of the session whose events have this id. Null for the default session, and for one that is not
  /// ours.
  Json name_of(const std::string& session_id) const;

 private:
  /// A line's `session`, or null for the default session.
  using Name = Json;
  using SessionPointer = std::shared_ptr<LineSession>;

  void take_next_soon();
  void take_next();
  void take(InputLine line);
  void route(const Name& name, const Json& request, InputLine& line);
  void refuse(const Name& name, const Json& request, const InputLine& line, const std::exception& error);
  bool uses_containers(const Name& name, const Json& fields) const;
  void take_container_request(const Name& name, const Json& request, InputLine& line);
  void take_store_request(const Name& name, const Json& request, InputLine& line);
  /// Takes `line` to another thread, where `work` makes its reply. The session's later lines wait for that.
  void reply_in_background(const Name& name, const Json& request, InputLine& line,
                           std::function<LineText(InputLine&)> work, std::function<void()> on_done);
  /// As run_in_background. The server is not done until `then` has been called.
  void in_background(std::function<void()> work, std::function<void(const std::exception*)> then);

  SessionPointer session(const Name& name);
  void open_as_asked(const Name& name, const Json& request, InputLine& line);
  /// Calls `on_ready` when the session has its store, and its own MCP servers have started. If the store is refused,
  /// the session is closed and `on_refusal` is called.
  SessionPointer open(const Name& name, OpenRequest request, std::function<void(LineSession&)> on_ready,
                      std::function<void(const std::exception&)> on_refusal = {});
  /// Has the client supply the tokens of the endpoints that have no other way to get them.
  void ask_client_for_tokens(std::vector<McpServer>& servers, const SessionOutput& output);
  void release_held_lines(const Name& name);
  /// The name is free again at once.
  void close_session(const Name& name, std::function<void()> on_closed = [] {});
  void finish();
  void report_if_done();

  Host host_;
  LineOutput* output_;
  LineServerOptions options_;
  ContainerLines containers_;
  SharedApis apis_;
  ServerRequests server_requests_;
  LostCheckpoints lost_checkpoints_;
  std::map<Name, SessionPointer> sessions_;
  /// By the ids in their events. It also has those that are closing.
  std::unordered_map<std::string, SessionPointer> by_id_;

  /// A session is held while its own MCP servers start, since its lines may call their tools, and while one of its
  /// lines is carried out in the background.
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
