#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "async/alarm.hpp"
#include "items/checkpoint.hpp"
#include "items/workplace.hpp"

namespace toolcell::responses {

/// One `program` item, from its start or its checkpoints to its output. It steers a cell, and records each delivery
/// before anything that follows from it can have an effect. Used on the host's strand.
class Program : public std::enable_shared_from_this<Program> {
 public:
  enum class Phase {
    replaying,
    running,
    /// All that it waits for is the harness's to give. Nothing of it moves, timers included.
    paused,
    ended,
  };

  /// Throws ItemError if the checkpoints cannot be this program's. `on_change` is told of each pause, and of the end.
  Program(Workplace& place, std::string call_id, std::string code, const std::vector<Json>& checkpoints,
          std::function<void()> on_change);

  /// The part that is the same in all the ids of one program's calls, and in those of no other's.
  static std::string mark_in(std::string_view id);
  const std::string& mark() const { return mark_; }
  Phase phase() const { return phase_; }

  void start();
  /// Throws ItemError for a reply that is plainly not to one of its errands.
  void take(Reply reply);
  /// No further reply will come, so those that have come need not wait for the others.
  void end_input();
  /// Ends it without an output.
  void abandon();

 private:
  /// A call that has been dispatched, and has not ended.
  struct OpenCall {
    std::optional<Errand> errand{};
    bool replied = false;
  };

  /// Makes a callback that does nothing once the program has ended.
  template <class Function>
  auto while_alive(Function function);

  void check_opening() const;
  CellRequest request();
  void observed(Observation seen);
  void call_made(ToolCall call);
  void idle(std::uint64_t taken, std::optional<PendingTimer> earliest);
  void dispatch(std::uint64_t number, ToolCall call);
  void hold(std::uint64_t number, Errand errand);
  void deliver(std::uint64_t number, std::optional<ToolResult> result);
  void advance();
  void pause();
  void accept(Reply reply);
  bool go_on_if_replied();
  bool save();
  void fail(const ItemError& error);
  Stage recorded_stage(std::uint64_t number) const;
  std::string call_id_of(std::uint64_t number) const;
  ClockReading now() const;

  Workplace* place_;
  std::string call_id_;
  std::string code_;
  std::function<void()> on_change_;
  Journal journal_;
  History history_;
  std::string mark_;
  Phase phase_;
  std::shared_ptr<const dispatch::ToolView> tools_;
  std::string cell_id_;
  std::vector<OutputItem> output_;

  /// The script's own clock, and the time of day less the steady clock's.
  ClockReading clock_;
  std::chrono::nanoseconds clock_offset_{};
  std::uint64_t deliveries_ = 0;
  bool idle_ = false;
  std::optional<PendingTimer> next_timer_;
  Alarm alarm_;

  std::uint64_t calls_made_ = 0;
  /// Calls that wait for the replay to prove sound.
  std::map<std::uint64_t, ToolCall> undispatched_;
  std::map<std::uint64_t, OpenCall> open_;
  std::size_t errands_ = 0;
  /// In the order in which they came. Until a pause they are unchecked.
  std::vector<Reply> replies_;
  bool input_ended_ = false;
};

}  // namespace toolcell::responses
