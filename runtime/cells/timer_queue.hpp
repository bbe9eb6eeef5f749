#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "async/clock.hpp"

namespace toolcell::cells {

/// A script's timers. Those that are due at the same time fire in the order in which they were set.
class TimerQueue {
 public:
  std::size_t size() const { return due_.size(); }

  void set(std::uint64_t timer, Time due) {
    if (due_.emplace(timer, due).second) order_.emplace(due, timer);
  }

  void clear(std::uint64_t timer) {
    if (const auto entry = due_.extract(timer); !entry.empty()) order_.erase({entry.mapped(), timer});
  }

  std::optional<Time> next_due() const { return order_.empty() ? std::nullopt : std::optional(order_.begin()->first); }

  /// There must be one.
  std::uint64_t next() const { return order_.begin()->second; }

  std::optional<std::uint64_t> take_due(Time now) {
    if (order_.empty() || order_.begin()->first > now) return std::nullopt;
    const std::uint64_t timer = order_.begin()->second;
    clear(timer);
    return timer;
  }

 private:
  std::unordered_map<std::uint64_t, Time> due_;
  std::set<std::pair<Time, std::uint64_t>> order_;
};

}  // namespace toolcell::cells
