#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <random>
#include <vector>

namespace toolcell::soak {

/// Sends SIGKILL to this process's own workers, and lets other threads tell whether that may have hit their cell.
class Killer {
 public:
  /// Kills a cell or a spare, and now and then a template. One thread at a time may call it.
  void strike(std::mt19937& random);

  std::size_t strikes_done() const { return done_; }
  bool has_struck_since(std::size_t strikes_done) const { return begun_ > strikes_done; }
  std::size_t cells_killed() const { return cells_killed_; }
  std::size_t templates_killed() const { return templates_killed_; }

  /// Waits until the cells of killed templates are gone too. They are no longer among our descendants.
  void await_orphans();

 private:
  std::atomic<std::size_t> begun_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<std::size_t> cells_killed_ = 0;
  std::atomic<std::size_t> templates_killed_ = 0;
  std::vector<pid_t> orphans_;
};

}  // namespace toolcell::soak
