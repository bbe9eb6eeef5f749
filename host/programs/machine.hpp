#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "programs/actions.hpp"
#include "programs/checkpoint.hpp"
#include "programs/open_calls.hpp"
#include "programs/replay.hpp"

namespace toolcell::programs {

/// The replies or steps that may wait for one program. Replies to calls that its checkpoints have ended do not count.
inline constexpr std::size_t max_waiting_inputs = 100'000;

/// Makes every decision about one run of a program, and does nothing itself. Its driver tells it what has happened,
/// and then performs what next_action() returns until that is nothing.
///
/// It keeps three promises. Nothing is dispatched until the script has repeated all that its checkpoints record. No
/// tool starts, no request goes out and the program neither pauses nor finishes until all that led to it is stored.
/// A call that is recorded as started is never started again.
class Machine {
 public:
  /// `here` has the code's digest, the settings, and a new seed. The checkpoints must have been verified. Throws
  /// ProgramError if they cannot be this program's.
  Machine(std::string id, ProgramMode mode, Opening here, const std::vector<Json>& checkpoints);

  /// Comes before the script starts. A resumed program keeps the time and the tools that it opened with.
  void open(ClockReading now, std::vector<std::string> tools);

  // What the script does.

  /// Returns the call's number, unless the call is never to be dispatched.
  std::optional<std::uint64_t> call_made(const std::string& tool, std::string_view arguments, bool tool_exists);
  /// As Steering::on_idle.
  void script_idle(std::uint64_t deliveries_taken, std::optional<PendingTimer> earliest);
  /// Its open calls are being cancelled. Their results are not recorded, or a resumed run would be given them.
  void script_ending();
  void script_ended(bool terminated, std::string_view error);

  // What becomes of a call that was dispatched.

  /// Its tool waits for action::Start.
  void call_ready(std::uint64_t number);
  void call_needs(std::uint64_t number, Need need);
  void call_approved(std::uint64_t number);
  void call_ended(std::uint64_t number, ToolResult result);

  // What the client does.

  void take(Input input);
  /// No further reply will come, so those that have come need not wait for the others.
  void end_input() { input_ended_ = true; }
  /// An action::Store is done. There is only one at a time, so a store gets its checkpoints in order.
  void stored(std::uint64_t sequence) { checkpoints_stored_ = std::max(checkpoints_stored_, sequence + 1); }
  /// Makes action::Fail the next action, and the last.
  void fail(const ProgramError& error);

  std::optional<Action> next_action(ClockReading now);
  /// When next_action() will have a timer to deliver, if nothing else happens.
  std::optional<ClockReading> wake_time() const;

  const Opening& opening() const { return opening_; }
  const std::string& run_id() const { return run_id_; }
  /// What the script's clock reads.
  ClockReading clock() const { return clock_; }
  bool is_paused() const { return phase_ == Phase::paused; }

 private:
  using State = OpenCalls::State;

  enum class Phase { replaying, running, paused, ending, finishing, ended };

  struct NewCall {
    std::uint64_t number = 0;
    std::string tool{};
    bool tool_exists = true;
  };

  /// A call whose tool, or else whose request, is held until so many checkpoints are stored.
  struct HeldCall {
    std::uint64_t number = 0;
    bool starts_tool = false;
    std::uint64_t checkpoints = 0;
  };

  bool is_live() const { return phase_ == Phase::running || phase_ == Phase::paused; }
  bool is_storing() const { return checkpoints_stored_ < journal_.checkpoints_made(); }
  bool should_pause() const;
  /// Asks for a checkpoint of all that has been recorded, and returns whether that is stored already.
  bool store_all();

  /// Does the most urgent thing that can be done, and returns false if there is none.
  bool advance(ClockReading now);
  void end_replay();
  void dispatch(const NewCall& call);
  void hold(std::uint64_t number, bool starts_tool);
  void release(const HeldCall& held);
  void ask(std::uint64_t number);
  void deliver(Delivery delivery, ClockReading now);
  bool advance_pause(ClockReading now);
  void announce_pause();
  void take_step(Input step, ClockReading now);
  /// Throws ProgramError for a reply that is plainly not to one of the program's requests.
  void accept(Reply reply);
  void accept_next_reply();
  void answer_accepted();

  ProgramMode mode_;
  Phase phase_;
  Opening opening_;
  std::string run_id_;
  Replay replay_;
  std::deque<Action> actions_;

  Journal journal_;
  std::uint64_t checkpoints_wanted_ = 0;
  std::uint64_t checkpoints_stored_ = 0;

  ClockReading clock_;
  /// The recorded deliveries, until the script can take them.
  std::vector<Delivery> recorded_deliveries_;
  std::uint64_t deliveries_ = 0;
  bool idle_ = false;
  std::optional<PendingTimer> next_timer_;

  std::deque<NewCall> undispatched_;
  OpenCalls open_;
  std::deque<HeldCall> held_;
  /// Results that have yet to be recorded and delivered.
  std::deque<Delivery> results_;

  std::deque<Input> inputs_;
  /// The replies of the calls that are State::replied, in the order in which they came.
  std::vector<action::Answer> accepted_;
  bool input_ended_ = false;
};

}  // namespace toolcell::programs
