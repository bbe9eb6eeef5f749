#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "async/alarm.hpp"
#include "cells/call_ledger.hpp"
#include "cells/cell_process.hpp"
#include "cells/running_commands.hpp"
#include "cells/shared.hpp"
#include "cells/timer_queue.hpp"

namespace toolcell::cells {

/// Serves one running script: its calls, timers, store and questions. Whatever the script sends is checked first,
/// since its process may have been taken over.
class ScriptHost {
 public:
  /// The cell that the script belongs to. It outlives this.
  struct Owner {
    std::weak_ptr<Cell> cell;
    const std::string& cell_id;
    const CellHooks& hooks;
    /// Where notifications wait if no hook takes them.
    std::vector<std::string>& notifications;
    std::shared_ptr<const CellAccount> account;
  };

  /// Starts the script. Throws std::system_error if the system has no room for its process.
  ScriptHost(SessionShared& session, Owner owner, std::string source, std::shared_ptr<const ToolDirectory> tools,
             std::optional<Steering> steering, CellProcess::EventHandler on_event);

  // Requests from the script. Each throws protocol::Violation for one that only a compromised cell would make.
  void serve(protocol::Call call);
  void serve(const protocol::SetTimer& request);
  void serve(const protocol::ClearTimer& request);
  void serve(protocol::Question question);
  void serve(protocol::Idle idle);

  void deliver(std::uint64_t call, ToolResult result);
  void deliver(Delivery delivery);
  /// The owner has handed on the notifications that were waiting.
  void notifications_collected() { notification_bytes_ = 0; }

  void printed(const OutputItem& item);

  CallLedger& calls() { return calls_; }
  CellProcess& process() { return process_; }
  /// What the process has grown by, and the results and arguments that the host holds for it.
  std::size_t memory_bytes();

  /// Cancels the calls that are still pending, commits or drops the writes to the store, and returns the notes. Nothing
  /// else may be called afterwards.
  std::vector<std::string> conclude(const protocol::Finished& end, bool commit);

 private:
  /// What a steered script has been sent, and has not finished with.
  struct Turn {
    ClockReading time{};
    std::uint64_t number = 0;
    /// None for a timer.
    std::optional<KeptCall> call{};
  };

  void begin_turn();
  /// Appends the frame that gives the script a result, and returns what is to be kept of it.
  KeptCall append_result(std::string& frames, std::uint64_t call, ToolResult result, std::string call_id);
  /// Removes a pending call from the ledger, and keeps its outcome.
  std::optional<CallLedger::Pending> end_call(std::uint64_t call, KeptCall outcome);
  protocol::Answer load(const std::string& key);
  protocol::Answer answer(protocol::Question question);
  protocol::Answer notify(std::string text);
  void check_value(std::string_view json) const;
  std::optional<ToolError> refusal_of(const ToolResult& result);
  void fire_due_timers();
  void cancel_pending_calls();

  SessionShared* session_;
  const Limits* limits_;
  Owner owner_;
  std::string source_;
  std::shared_ptr<const ToolDirectory> tools_;
  std::optional<Steering> steering_;
  /// The script is taking the first of these.
  std::list<Turn> turns_;
  std::uint64_t deliveries_ = 0;
  CallLedger calls_;
  TimerQueue timers_;
  Alarm timer_alarm_;
  Store::Transaction store_;
  std::size_t notification_bytes_ = 0;
  bool printed_or_notified_ = false;
  RunningCommands running_commands_;
  std::string missing_tool_;
  std::string missing_kept_key_;
  /// The first few distinct values of ToolResult::note. conclude() adds those of the store, commands and harness.
  std::vector<std::string> result_notes_;
  CellProcess process_;
};

}  // namespace toolcell::cells
