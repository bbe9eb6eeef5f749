#pragma once

#include <cstddef>
#include <string>

namespace toolcell::soak {

/// What this process and its workers hold.
struct Footprint {
  std::size_t host_kib = 0;
  /// Of the largest.
  std::size_t worker_kib = 0;
  std::size_t descriptors = 0;
  std::size_t threads = 0;
  std::size_t processes = 0;

  static Footprint measure();

  /// It allows for a spare or an idle thread more, and for the allocator's slack. Processes have a fixed bound instead.
  bool is_level_with(const Footprint& earlier) const;
  std::string text() const;
};

}  // namespace toolcell::soak
