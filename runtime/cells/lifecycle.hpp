#pragma once

#include <optional>

#include <toolcell/limits.hpp>

#include "async/clock.hpp"

namespace toolcell::cells {

/// The life of a cell: who is watching it, whether it has ended, and when its clocks run out. Each event returns what
/// to do about it. There is no I/O here, and the time is passed in.
class Lifecycle {
 public:
  enum class Phase {
    running,
    /// The script has ended, and its result is held for the next observer.
    finished,
    closed,
  };

  enum class Action {
    none,
    /// Refuse the new observer, since there is one already.
    refuse,
    /// Answer the observer with the output so far.
    yield,
    /// Answer the observer with the result, and forget the cell.
    hand_over,
    /// Stop the script, which has had its wall time, then report that with end().
    time_out,
    /// Stop the script if it still runs, and forget the cell: it has been unobserved for too long.
    expire,
  };

  Lifecycle(Time now, const Limits& limits);

  Phase phase() const { return phase_; }
  bool observed() const { return yield_at_.has_value(); }

  /// Someone starts to wait.
  [[nodiscard]] Action observe(Time now, std::chrono::milliseconds yield_time);
  /// The observer gives up.
  void abandon(Time now);
  /// The script or the harness asks for a yield. Without an observer that is not remembered.
  [[nodiscard]] Action yield(Time now);
  /// The script has ended or been stopped. Only the first end counts.
  [[nodiscard]] Action end(Time now);
  /// The cell is forgotten, whatever its phase.
  void close();

  /// While paused, the cell's clocks stand still.
  void set_paused(Time now, bool paused);
  /// No timed yield comes before `time`. When `time` is withdrawn, the script gets a moment to finish.
  void put_off_yield(Time now, std::optional<Time> time);

  /// When tick() will next have something to do.
  std::optional<Time> deadline() const;
  [[nodiscard]] Action tick(Time now);

 private:
  /// Time on the cell's own clock, which starts with it and does not count pauses.
  using Age = Clock::duration;

  Age age(Time now) const { return paused_at_.value_or(now) - origin_; }
  Time yield_deadline() const;

  Phase phase_ = Phase::running;
  Time origin_;
  std::optional<Time> paused_at_;
  std::optional<Time> yield_held_until_;
  Age wall_time_;
  Age unobserved_time_;
  /// Set for as long as there is an observer.
  std::optional<Age> yield_at_;
  Age unobserved_since_{};
};

}  // namespace toolcell::cells
