#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <toolcell/host.hpp>

#include "mcp_server/call.hpp"

namespace toolcell::mcp_server {

/// Says what a person is asked to allow.
using ApprovalText = std::function<std::string(const ApprovalRequested& request)>;

/// Adapts a Session to MCP. A cell's notifications and questions go to the `exec` or `wait` that is open for the cell,
/// called its watcher, and are held while there is none. Use it on the host's executor.
class ScriptSession : public std::enable_shared_from_this<ScriptSession> {
 public:
  using Done = std::function<void(const Answer& answer)>;

  /// Throws as Host::open_session does.
  static std::shared_ptr<ScriptSession> open(const Host& host, SessionOptions options, ApprovalText approval_text);

  /// Answers an `exec` or `wait`. Cancelling `exec` ends the script, since the client would never learn its cell's id.
  /// Cancelling `wait` leaves the script running, and its output for the next.
  void answer(const std::shared_ptr<Call>& call, Done done);
  void close(std::function<void()> done);

  /// Puts a question to the user of whoever watches any of the cells, unless `stop` withdraws it first. The first
  /// answer counts. The question's key is made here.
  void relay(const std::set<std::string>& cell_ids, Call::Question question, const std::stop_token& stop);

  const std::string& session_id() const { return session_->id(); }
  /// Whether a script runs, or has a result that the client has yet to wait for.
  bool has_open_scripts() const { return !cells_.empty(); }
  /// Whether nothing would be lost with it: it has run one script, which left no cell, command or stored value.
  bool holds_nothing() const;
  /// If so, the model is likely to come back for the results that were kept.
  bool last_script_failed() const { return last_script_failed_; }
  /// The name of the back end that confines its commands. Empty until the first sandboxed one.
  std::string_view sandbox_backend() const { return sandbox_backend_; }

 private:
  struct OpenCall;

  struct Cell {
    std::shared_ptr<Call> watcher{};
    std::deque<std::string> notifications{};
    std::size_t notification_bytes = 0;
    /// The keys of its questions: those that the watcher has been asked, and the rest.
    std::vector<std::string> asked{};
    std::deque<std::string> unasked{};
    bool ended = false;
    /// Whether the last that the client has heard is that the script is still running.
    bool yielded = false;
  };

  ScriptSession(Host host, const SessionOptions& options, ApprovalText approval_text);

  void watch_new_cell(OpenCall& exec, const std::string& cell_id);
  void watch_again(const std::shared_ptr<Call>& wait, const std::string& cell_id);
  void answered(const OpenCall& open, Answer& answer);
  static void release(Cell& cell);
  void on_event(const Event& event);
  bool notify(const std::string& cell_id, std::string text);
  static void send_notifications(Cell& cell);
  void hand_over(Observation& seen);
  void add_question(const std::set<std::string>& cell_ids, Call::Question question);
  void ask_soon(const std::string& cell_id);
  void ask(const std::string& cell_id);
  void settled(const std::string& cell_id, const std::string& key);
  void forget_if_done(const std::string& cell_id);
  Cell* find(const std::string& cell_id);

  Host host_;
  Limits limits_;
  bool asks_;
  ApprovalText approval_text_;
  std::unique_ptr<Session> session_;
  std::unordered_map<std::string, Cell> cells_;
  /// The open questions of all cells, by key. That of an approval is the id of its call.
  std::unordered_map<std::string, Call::Question> questions_;
  std::size_t scripts_ = 0;
  bool holds_state_ = false;
  bool last_script_failed_ = false;
  std::string_view sandbox_backend_;
};

}  // namespace toolcell::mcp_server
