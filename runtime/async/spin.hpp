#pragma once

#include <chrono>
#include <thread>

#include "async/clock.hpp"

namespace toolcell {

/// Polls `ready` for `time`, giving way to any thread that has work, and returns whether it came true.
///
/// For a thread that is about to sleep although its answer is usually moments away. Waking a core that has gone idle
/// can take longer than a whole cell does, above all in a virtual machine.
bool spin_until(std::chrono::microseconds time, auto ready) {
  for (const Time give_up = Clock::now() + time; Clock::now() < give_up; std::this_thread::yield()) {
    if (ready()) return true;
  }
  return false;
}

}  // namespace toolcell
