#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "lines/background.hpp"
#include "lines/line_session.hpp"
#include "lines/server_options.hpp"
#include "lines/server_requests.hpp"

namespace toolcell::lines {

/// A line's `session`, or null for the default session.
using SessionName = Json;

/// Opens, holds and closes the sessions of one client. Used on the host's executor.
class SessionTable {
 public:
  using Pointer = std::shared_ptr<LineSession>;

  /// What it is given by reference must outlive it. `on_gone` is called whenever it may have become empty().
  SessionTable(Host host, LineOutput& output, const LineServerOptions& options, ContainerLines& containers,
               ServerRequests& server_requests, std::function<void()> on_gone);

  /// Null unless the session is open.
  Pointer find(const SessionName& name) const;
  /// By the id in its events. This also finds a session that is closing.
  Pointer find_by_id(const std::string& id) const;
  /// Whether no session is opening, open or closing.
  bool empty() const { return by_id_.empty() && background_steps_ == 0; }

  /// Carries out a `toolcell.open` line, and writes its reply unless it fails. Calls `done` when the session has its
  /// store and its own MCP servers have started, which may be at once; after close_all(), never.
  void open(const SessionName& name, const Json& request, InputLine line, Done done);
  /// Opens the default session as the flags say, for a line that needs it. Throws if it cannot.
  Pointer open_default();

  /// The name is free again at once.
  void close(const SessionName& name, std::function<void()> on_closed = [] {});
  /// Tells each session that the client will answer nothing more, and closes it once it is idle.
  void close_when_idle();
  /// Also those that are opening.
  void close_all();

  /// Puts an MCP server's question to the client of the session that caused it.
  void ask(const McpElicitation& question, std::function<void(McpAnswer)> reply);

 private:
  struct Opening;
  using OpeningPointer = std::shared_ptr<Opening>;

  void check_room() const;
  void add(const Pointer& session);

  // The steps of open(), in order. Those that may run on any thread use no table.
  bool is_slow_to_open(const InputLine& line) const;
  void build(Opening& opening, InputLine& line);
  Pointer make_session(const SessionName& name, OpenRequest request) const;
  void start_servers(const OpeningPointer& opening);
  void greet(const OpeningPointer& opening);
  /// Runs `work` here or, for a slow opening, as run_in_background does.
  void run_step(const Opening& opening, std::function<void()> work, Done then);

  Host host_;
  LineOutput* output_;
  const LineServerOptions* options_;
  ContainerLines* containers_;
  ServerRequests* server_requests_;
  std::function<void()> on_gone_;
  SharedApis apis_;
  std::map<SessionName, Pointer> by_name_;
  std::unordered_map<std::string, Pointer> by_id_;
  /// The sessions that count against the cap, and are not in the tables yet.
  std::size_t being_built_ = 0;
  std::size_t background_steps_ = 0;
  bool closed_ = false;
};

}  // namespace toolcell::lines
