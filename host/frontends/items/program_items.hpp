#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "items/pending_checkpoints.hpp"
#include "items/recent_ids.hpp"
#include "items/script_requests.hpp"
#include "items/session_parts.hpp"

namespace toolcell::responses {

/// Runs a Program for each `program` item, and turns what its hooks say into items. Used on the host's strand.
class ProgramItems {
 public:
  ProgramItems(SessionParts& parts, ScriptRequests& requests) : parts_(&parts), script_requests_(&requests) {}

  // Each of these takes the item that it is named for, and throws ItemError or ProgramError.

  void take_checkpoint(Json item) { checkpoints_.add(std::move(item)); }
  void take_program(const Json& item);
  void take_stored(const Json& item);
  void take_step(Json item);
  /// Returns false unless the reply is to a call of one of the session's programs, or of a recent one.
  bool take_reply(ClientReply& reply);

  /// The program has been run elsewhere.
  void drop_checkpoints(const std::string& call_id) { checkpoints_.drop(call_id); }
  /// Whether a program with this id has run here, or has been refused.
  bool has_seen(const std::string& call_id) const { return runs_.contains(call_id) || seen_.contains(call_id); }
  /// Whether any program is neither paused nor ended.
  bool is_busy() const;

  /// Terminates a program, or cancels one of its calls. Returns false if the id is neither.
  bool cancel(const std::string& id);
  void terminate_unpaused();
  /// Frees a program, with no output.
  void release(const std::string& call_id);
  void release_all();
  void end_input();

 private:
  struct Call {
    /// The id of its latest request item.
    std::string request_id{};
    /// For a call that is to be reported in an `mcp_call` item.
    std::shared_ptr<const Tool> mcp_tool{};
    JsonText mcp_arguments{};
    bool needed_approval = false;
  };

  struct Unacknowledged {
    Json sequence;
    CheckpointStored stored;
  };

  struct Run {
    std::string call_id{};
    ProgramMode mode = ProgramMode::pausing;
    bool acknowledges = false;
    bool has_checkpoints = false;
    std::optional<Unacknowledged> unacknowledged{};
    /// Its open calls, by their ids in items.
    std::unordered_map<std::string, Call> calls{};
    std::unique_ptr<Program> program{};
  };

  ProgramOptions options_for(Run& run);
  std::shared_ptr<Run> run_of(const Json& item) const;
  void store(Run& run, Json checkpoint, CheckpointStored stored);
  static void fail_unacknowledged(Run& run);
  void send_request(Run& run, const ProgramRequest& request);
  void note_call_event(Run& run, const std::string& call_id, const Event& event);
  void send_pause(const Run& run, const ProgramPause& pause);
  void send_end(const Run& run, const ProgramEnd& end);

  SessionParts* parts_;
  ScriptRequests* script_requests_;
  PendingCheckpoints checkpoints_;
  /// The programs that have not ended, by the `call_id` of their item and by their run id.
  std::map<std::string, std::shared_ptr<Run>> runs_;
  std::map<std::string, std::shared_ptr<Run>, std::less<>> runs_by_run_id_;
  RecentIds<> seen_;
  RecentIds<> ended_run_ids_;
};

}  // namespace toolcell::responses
