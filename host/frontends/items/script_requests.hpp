#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "items/recent_ids.hpp"
#include "items/session_parts.hpp"

namespace toolcell::responses {

/// Turns what the calls of scripts and of the model need from the harness into items, and takes the replies back to
/// those calls. Programs do that for their own calls. Used on the host's strand.
class ScriptRequests {
 public:
  /// `on_other_call` gets the client-owned calls that ItemOptions::handled_elsewhere claims.
  ScriptRequests(SessionParts& parts, ClientHandler on_other_call)
      : parts_(&parts), on_other_call_(std::move(on_other_call)) {}

  // Each of these three comes before the first event of its cell or call.

  void set_caller_of_cell(const std::string& cell_id, Json caller) { cell_callers_[cell_id] = std::move(caller); }
  void set_caller_of_call(const std::string& call_id, Json caller) { calls_[call_id].caller = std::move(caller); }
  void ignore_cell(const std::string& cell_id) { ignored_cells_.insert(cell_id); }

  void on_event(const Event& event);
  void on_client_call(ToolCall call);

  /// Returns false if no open request has the reply's id. Throws ItemError for a reply of the wrong kind.
  bool take(ClientReply& reply);
  /// Whether the id is that of one of the session's recent calls, or of a request about it.
  bool was_recent(const std::string& id) const;
  /// Fails the open requests, as it does every request once the input has ended.
  void fail_open_requests();

 private:
  struct Call {
    /// As it was when the call was made. Null for a tool that the session no longer has.
    std::shared_ptr<const Tool> tool{};
    Json caller{};
    /// The id of the request that is out, if one is.
    std::string request_id{};
  };

  void call_started(const Event& event, const CallStarted& started);
  void send_request(const std::string& call_id, Call& call, Json item);
  void cancel_request(Call& call);
  void answer(const std::string& call_id, Call& call, ClientReply reply);
  void fail_request(const std::string& call_id, Call& call);

  SessionParts* parts_;
  ClientHandler on_other_call_;

  std::unordered_map<std::string, Json> cell_callers_;
  std::unordered_set<std::string> ignored_cells_;
  /// The open calls whose requests become items, by id.
  std::unordered_map<std::string, Call> calls_;
  RecentIds<> recent_calls_;
};

}  // namespace toolcell::responses
