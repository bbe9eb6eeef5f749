#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include <toolcell/host.hpp>

#include "mcp_server/call.hpp"

namespace toolcell::mcp_server {

/// Says what a person is asked to allow.
using ApprovalText = std::function<std::string(const ApprovalRequested& request)>;

/// A session, as MCP calls reach it. What a cell has to tell or ask goes to the call that is watching it, and waits
/// while there is none. Use it on the host's executor.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  using Done = std::function<void(const Observation& seen)>;

  /// Throws as Host::open_session does.
  static std::shared_ptr<Conversation> open(const Host& host, SessionOptions options, ApprovalText approval_text);

  /// Cancelling `call` ends the cell, since the client would never learn its id.
  void exec(const std::shared_ptr<Call>& call, std::string code, Done done);
  /// Cancelling `call` leaves the cell running, and its output for the next wait.
  void wait(const std::shared_ptr<Call>& call, const std::string& cell_id, ObserveOptions options, Done done);
  void terminate(const std::string& cell_id, ObserveOptions options, Done done);
  void close(std::function<void()> done);

  /// Puts a question to the user of whoever watches any of the cells, unless `stop` withdraws it first. The first
  /// answer counts. The question's key is made here.
  void relay(const std::set<std::string>& cell_ids, Call::Question question, const std::stop_token& stop);

  const std::string& session_id() const { return session_->id(); }
  /// Whether nothing would be lost with it: it has run one script, which left no cell, command or stored value.
  bool is_blank();

 private:
  struct Watch;

  struct Cell {
    std::shared_ptr<Call> watcher{};
    std::deque<std::string> notifications{};
    std::size_t notification_bytes = 0;
    /// The keys of its questions: those that the watcher has been asked, and the rest.
    std::vector<std::string> asked{};
    std::deque<std::string> unasked{};
    bool ended = false;
  };

  Conversation(Host host, const SessionOptions& options, ApprovalText approval_text);

  auto completion(const std::shared_ptr<Watch>& watch, Done done);
  void observed(const Watch& watch, Observation* seen);
  static void release(Cell& cell);
  void on_event(const Event& event);
  void cell_started(const std::string& cell_id);
  bool notify(const std::string& cell_id, std::string text);
  static void send_notifications(Cell& cell);
  void hand_over_notifications(Observation& seen);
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
  /// The execs whose cells have yet to start, which they do in this order unless they are refused.
  std::deque<std::shared_ptr<Watch>> starting_;
  std::unordered_map<std::string, Cell> cells_;
  /// The open questions of all cells, by key. That of an approval is the id of its call.
  std::unordered_map<std::string, Call::Question> questions_;
  std::size_t scripts_ = 0;
  bool holds_state_ = false;
};

}  // namespace toolcell::mcp_server
