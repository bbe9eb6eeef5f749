#pragma once

#include <algorithm>
#include <chrono>

#include "async/clock.hpp"

namespace toolcell::mcp {

/// When a request times out. Progress moves the deadline, up to a limit, and it is paused while a person is asked.
class RequestDeadline {
 public:
  RequestDeadline(std::chrono::milliseconds without_progress, std::chrono::milliseconds in_all)
      : without_progress_(bounded(without_progress)), latest_(Clock::now() + bounded(in_all)) {}
  explicit RequestDeadline(std::chrono::milliseconds in_all) : RequestDeadline(in_all, in_all) {}

  Time time() const { return pauses_ > 0 ? never : std::min(last_progress_ + without_progress_, latest_); }
  void renew() { last_progress_ = Clock::now(); }

  /// Pauses may overlap. Returns whether this is the only one.
  bool pause() {
    if (pauses_ == 0) paused_since_ = Clock::now();
    return ++pauses_ == 1;
  }
  /// Ends one pause, and returns whether it was the last.
  bool resume() {
    if (--pauses_ > 0) return false;
    latest_ += Clock::now() - paused_since_;
    renew();
    return true;
  }

 private:
  std::chrono::milliseconds without_progress_;
  Time latest_;
  Time last_progress_ = Clock::now();
  Time paused_since_;
  int pauses_ = 0;
};

}  // namespace toolcell::mcp
