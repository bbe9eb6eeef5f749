#pragma once

#include <algorithm>
#include <chrono>

#include "async/condition.hpp"

namespace toolcell::mcp {

/// How long a request may take. Progress buys it more time, up to a limit, and the clock stands still while a person is
/// being asked.
class Patience {
 public:
  using Time = Clock::time_point;

  Patience(std::chrono::milliseconds between_signs, std::chrono::milliseconds in_all)
      : between_signs_(std::min(between_signs, longest)), latest_(now() + std::min(in_all, longest)) {}
  explicit Patience(std::chrono::milliseconds in_all) : Patience(in_all, in_all) {}

  Time deadline() const { return holds_ > 0 ? never : std::min(last_sign_ + between_signs_, latest_); }
  void renew() { last_sign_ = now(); }

  /// Returns whether this is the only hold.
  bool hold() {
    if (holds_ == 0) held_since_ = now();
    return ++holds_ == 1;
  }
  /// Returns whether this was the last hold.
  bool release() {
    if (--holds_ > 0) return false;
    latest_ += now() - held_since_;
    renew();
    return true;
  }

 private:
  /// Keeps `milliseconds::max()` from overflowing the clock.
  static constexpr std::chrono::milliseconds longest = std::chrono::years(100);

  static Time now() { return Clock::now(); }

  std::chrono::milliseconds between_signs_;
  Time latest_;
  Time last_sign_ = now();
  Time held_since_;
  int holds_ = 0;
};

}  // namespace toolcell::mcp
