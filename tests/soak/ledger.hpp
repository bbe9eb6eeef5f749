#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include <toolcell/events.hpp>

namespace toolcell::soak {

/// Ends the soak, as a failure.
[[noreturn]] void fail(std::string_view what);

/// Checks that every cell and call starts and ends exactly once. It remembers only the live ones, so that its own
/// memory stays flat. Any thread may use it.
class Ledger {
 public:
  void record(const Event& event);
  void record_run(const std::string& call_id);
  /// For when every session has closed.
  void check_settled(std::size_t cells_run) const;
  std::string summary() const;

 private:
  struct Call {
    std::string cell;
    bool has_run = false;
  };

  mutable std::mutex mutex_;
  /// With the number of their live calls.
  std::unordered_map<std::string, std::size_t> cells_;
  std::unordered_map<std::string, Call> calls_;
  std::map<Cause, std::size_t> endings_;
  std::size_t cells_ended_ = 0;
  std::size_t calls_ended_ = 0;
};

}  // namespace toolcell::soak
