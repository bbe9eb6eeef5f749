#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include <toolcell/program.hpp>

#include "async/alarm.hpp"
#include "programs/machine.hpp"
#include "session/session_core.hpp"

namespace toolcell::dispatch {

/// Joins a program's Machine to a steered cell, the dispatcher, the clock and the harness's hooks. It tells the machine
/// what happens and performs its actions, and decides nothing. Used on the host's strand, but where noted.
class ProgramDriver : public std::enable_shared_from_this<ProgramDriver> {
 public:
  /// From any thread. Throws ProgramError.
  ProgramDriver(std::shared_ptr<SessionCore> session, ProgramOptions options);

  /// From any thread: does `change` on the strand, and then whatever follows from it.
  void apply(std::function<void(ProgramDriver&)> change);

  // For apply().

  void start(ProgramToolAccess access);
  void cancel_call(const std::string& call_id);
  void terminate();
  /// Ends the cell. No hook is called from now on.
  void release();
  programs::Machine& machine() { return machine_; }

  // From any thread.

  bool is_paused() const { return paused_; }
  const std::string& run_id() const { return machine_.run_id(); }

 private:
  struct Call {
    /// The dispatcher's id for it.
    std::string id{};
    ToolPointer tool{};
    /// Until it is dispatched.
    ToolCall made{};
    /// Until it goes to the client.
    decltype(ProgramRequest::body) request{};
    /// The client has its request, and has not replied.
    bool awaits_reply = false;
  };

  /// Makes a callback that calls `function` and then performs the machine's actions, unless the program has ended.
  template <class Function>
  auto callback(Function function);

  CellRequest cell_request();
  void observed(Observation seen);
  void terminate_cell();
  void call_made(ToolCall call);
  void call_event(std::uint64_t number, const Event& event);
  void call_needs(std::uint64_t number, decltype(ProgramRequest::body) request);
  void cancel_request(std::uint64_t number);

  void perform_actions();
  void perform(programs::action::Store& store);
  void perform(programs::action::Deliver& deliver);
  void perform(const programs::action::Dispatch& dispatch);
  void perform(const programs::action::Start& start);
  void perform(const programs::action::Ask& ask);
  void perform(programs::action::Answer& answer);
  void perform(const programs::action::Approve& approve);
  void perform(const programs::action::Pause& pause);
  void perform(const programs::action::Reject& reject);
  void perform(const programs::action::Finish& finish);
  void perform(const programs::action::Fail& fail);

  /// Calls one of the harness's hooks, if it is set. Returns false if the hook throws.
  template <class Hook, class... Arguments>
  bool call_hook(const Hook& hook, Arguments&&... arguments) const;
  std::string call_id_of(std::uint64_t number) const { return programs::call_id_of(run_id(), number); }
  ClockReading now() const;

  std::shared_ptr<SessionCore> session_;
  ProgramOptions options_;
  bool retried_without_cell_;
  programs::Machine machine_;
  bool performing_ = false;
  bool terminating_ = false;
  bool ended_ = false;
  std::atomic<bool> paused_ = false;

  /// Null until the program starts.
  std::shared_ptr<const ToolView> tools_;
  ProgramToolAccess access_;
  std::unordered_map<std::uint64_t, Call> calls_;

  /// Empty unless the cell is live.
  std::string cell_id_;
  /// Has the status `yielded` until the script ends.
  Observation seen_{.status = Status::yielded};

  /// The time of day less the steady clock's.
  std::chrono::nanoseconds clock_offset_{};
  Alarm alarm_;
};

}  // namespace toolcell::dispatch
