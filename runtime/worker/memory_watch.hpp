#pragma once

#include <sys/types.h>

#include <cstddef>
#include <ctime>
#include <string>
#include <unordered_map>

#include "base/descriptor.hpp"

namespace toolcell::worker {

/// Kills each cell whose memory passes its cap. RLIMIT_DATA alone does not: gVisor applies it only to `brk`, and Linux
/// stops counting memory that a cell which has taken over V8 makes read-only.
///
/// Filling memory takes CPU time. So a cell is measured each time that it has used enough CPU time to have reached its
/// cap, and a waiting cell costs nothing.
class MemoryWatch {
 public:
  /// Blocks the signal of its timers in this thread, which must be the only one.
  MemoryWatch();

  /// Is readable when measure() has something to do.
  int descriptor() const { return due_.get(); }

  /// `cell` must be a child that has not been reaped, and that has about `used_bytes`. Throws std::system_error.
  void add(pid_t cell, std::size_t used_bytes, std::size_t cap_bytes);
  /// Returns why a cell could not be measured, or nothing. Such a cell runs on, and is tried again.
  std::string measure();
  /// Call this when a cell has been reaped. Returns whether it was killed for its memory.
  bool remove(pid_t cell);

 private:
  struct Watched {
    timer_t timer;
    std::size_t cap_bytes;
    bool killed = false;
  };

  Descriptor due_;
  std::unordered_map<pid_t, Watched> cells_;
};

}  // namespace toolcell::worker
