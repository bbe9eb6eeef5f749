#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include <toolcell/events.hpp>

namespace toolcell::soak {

/// Ends the soak, as a failure.
[[noreturn]] void fail(std::string_view what);

/// Checks that every cell and call starts and ends exactly once. It remembers only the live and the latest, so that
/// its own memory stays flat. Any thread may use it.
class Ledger {
 public:
  void record(const Event& event);
  void record_run(const std::string& call_id);
  /// Its event says only that the cell was terminated.
  void record_ending_by_close();
  /// For when every session has closed.
  void check_settled(std::size_t cells_run) const;
  /// A soak in which no cell met one of the fates that it is there to try has shown nothing about it.
  void check_every_fate_met() const;
  std::string summary() const;

 private:
  mutable std::mutex mutex_;
  /// With the number of their live calls.
  std::unordered_map<std::string, std::size_t> cells_;
  /// With their cell.
  std::unordered_map<std::string, std::string> calls_;
  /// The latest calls whose handler has run, and the same with the oldest first.
  std::unordered_set<std::string> runs_;
  std::deque<std::string> runs_in_order_;
  std::map<Cause, std::size_t> endings_;
  std::size_t endings_by_close_ = 0;
  std::size_t cells_ended_ = 0;
  std::size_t calls_ended_ = 0;
};

}  // namespace toolcell::soak
