#pragma once

#include <chrono>
#include <stdexcept>
#include <thread>

namespace toolcell::testing {

/// Waits for a state that another thread or process brings about. The time allowed is only there to end a test that
/// has already gone wrong: it throws std::runtime_error.
void wait_until(auto condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) throw std::runtime_error("the awaited state never came");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace toolcell::testing
