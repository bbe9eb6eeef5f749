#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include <toolcell/cell.hpp>

#include "async/clock.hpp"

namespace toolcell::cells {

inline constexpr std::chrono::seconds default_exec_yield_time{30};
inline constexpr std::chrono::seconds default_wait_yield_time{10};
inline constexpr std::size_t default_output_tokens = 10'000;

/// How long an observation that asked for `asked` really waits.
constexpr std::chrono::milliseconds paced_yield_time(std::chrono::milliseconds asked, const Pacing& pacing) {
  using namespace std::chrono_literals;
  return std::min(bounded(asked) + (asked >= 10s ? 1s : 0s), pacing.max_yield_time);
}

/// The shortest wait after `silent_waits` in a row have brought no output.
constexpr std::chrono::milliseconds wait_floor(std::size_t silent_waits, const Pacing& pacing) {
  const std::chrono::milliseconds floor = bounded(pacing.min_wait);
  const std::chrono::milliseconds doubled = floor * (1 << std::min<std::size_t>(silent_waits, 20));
  return std::max(floor, std::min(doubled, pacing.max_backoff));
}

}  // namespace toolcell::cells
