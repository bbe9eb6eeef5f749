#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace toolcell {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

/// A deadline that never passes.
inline constexpr Time never = Time::max();

/// Makes a time that a user or script chose safe to add: `forever` becomes 80 years.
constexpr std::chrono::milliseconds bounded(std::chrono::milliseconds time) {
  return std::clamp<std::chrono::milliseconds>(time, {}, std::chrono::years(80));
}

inline std::chrono::microseconds since(Time start) {
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
}

/// The time on the CPU clock of a thread or process, or 0 if that has gone.
inline std::chrono::microseconds read_cpu_clock(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return std::chrono::microseconds(used.tv_sec * 1'000'000 + used.tv_nsec / 1000);
}

}  // namespace toolcell
