#pragma once

#include <chrono>
#include <ctime>
#include <functional>

#include "async/clock.hpp"
#include "base/charge.hpp"

namespace toolcell::cells {

/// What the host spends on one script's behalf, outside the script's process. May be used from any thread.
struct CellAccount {
  // Both count against the host's memory budget.
  /// Results on their way to the script.
  Meter result_bytes = make_meter();
  /// The trees of results that are being checked or printed.
  Meter parsed_bytes = make_meter();
  /// Counts against Limits::cpu_time. It returns at once, and the script is ended later if that was too much.
  std::function<void(std::chrono::microseconds)> charge_cpu_time = [](std::chrono::microseconds) {};
};

/// The processor time that the calling thread has used.
inline std::chrono::microseconds thread_cpu_time() { return read_cpu_clock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace toolcell::cells
