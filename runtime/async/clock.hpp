#pragma once

#include <algorithm>
#include <chrono>

namespace toolcell {

using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

/// A deadline that never passes.
inline constexpr Time never = Time::max();

/// Makes a time that a user or script chose safe to add: `forever` becomes a lifetime.
constexpr std::chrono::milliseconds bounded(std::chrono::milliseconds time) {
  return std::clamp<std::chrono::milliseconds>(time, {}, std::chrono::years(80));
}

inline std::chrono::microseconds since(Time start) {
  return std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
}

}  // namespace toolcell
