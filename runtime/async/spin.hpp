#pragma once

#include <chrono>
#include <thread>

#include <boost/asio/io_context.hpp>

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

/// As `context.run()`, but spins before each sleep. Handlers come in runs: a call is followed by its answer, and that
/// by the next call.
inline void run_spinning(boost::asio::io_context& context) {
  while (!context.stopped()) {
    if (!spin_until(std::chrono::microseconds(300), [&] { return context.poll() > 0 || context.stopped(); }))
      context.run_one();
  }
}

}  // namespace toolcell
