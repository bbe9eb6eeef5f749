#pragma once

// A steered cell has no input but what its harness delivers. Given the same seed, tools and deliveries,
// its script does the same again, in any process. It has no store, notify, yield_control, WeakRef or
// FinalizationRegistry, and its clock moves only at deliveries.

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include <toolcell/call.hpp>

namespace toolcell {

using ClockReading = std::chrono::sys_time<std::chrono::milliseconds>;

/// One turn of a steered script: a call's result, or a timer.
struct Delivery {
  /// What `Date` and `Intl` read during the turn.
  ClockReading time{};
  /// Calls count from 1 in the order of CellHooks::on_call. Timers have numbers of their own.
  std::uint64_t number = 0;
  /// None for a timer.
  std::optional<ToolResult> result{};
  /// The `callId` of the error, if the result is one.
  std::string call_id{};
};

struct PendingTimer {
  std::uint64_t number = 0;
  ClockReading due{};
};

struct Steering {
  std::array<std::uint32_t, 4> random_seed{};
  ClockReading start_time{};
  /// The script has had `taken` deliveries, and waits for more. It is called as CellHooks are. Deliver nothing before
  /// the script has been idle or made a call.
  std::function<void(std::uint64_t taken, std::optional<PendingTimer> earliest)> on_idle{};
  /// Whether an integer that JavaScript has rounded reaches a tool with its exact digits. To replay a run of release
  /// 0.1, which passed such integers on rounded, turn this off.
  bool exact_integers = true;
};

}  // namespace toolcell
