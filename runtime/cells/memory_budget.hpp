#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include <toolcell/limits.hpp>

#include "async/alarm.hpp"

namespace toolcell::cells {

/// What a cell takes before its script has grown: the template's pages that it has copied, and the kernel's records.
inline constexpr std::size_t cell_start_bytes = mebibyte;

/// The start of the error of a cell that the budget has ended. No other error with the cause `memory` starts like this.
inline constexpr std::string_view over_budget_words = "The running scripts together needed more than ";

/// Holds the running cells of all sessions to RuntimeOptions::memory_budget_bytes. It measures them more often the less
/// room is left. Used on the runtime's strand.
class MemoryBudget {
 public:
  struct Member {
    /// All that the cell takes now.
    std::function<std::size_t()> measure{};
    /// Ends the cell with this error, and must lead to remove().
    std::function<void(std::string error)> end{};
    /// The last result of `measure`.
    std::size_t bytes = cell_start_bytes;
    bool measured = false;
    /// By how much it last grew, up to what one time slice can fill, and when. 0 once it has stopped growing.
    std::size_t recent_growth = 0;
    Time grew_at{};
  };
  using Place = std::list<Member>::iterator;

  /// 0 bytes stand for the default share of the machine's memory.
  MemoryBudget(const boost::asio::any_io_executor& executor, std::size_t bytes);

  /// Why there is no room for another cell, if there is none. A session with no running cell may start one at the cost
  /// of a large cell, so that other sessions cannot keep it out.
  std::optional<std::string> refusal(bool session_is_idle);
  Place add(Member member);
  void remove(Place member);

  /// Measures every cell, and ends the largest until the rest fit, with room for what they are about to take.
  void enforce();

 private:
  void measure();
  std::size_t expected_bytes() const;
  void set_alarm(std::size_t taken_bytes);
  std::string description() const;

  std::size_t limit_;
  // The sums of the members' `bytes` and `recent_growth`.
  std::size_t total_ = 0;
  std::size_t total_growth_ = 0;
  /// Largest first. Those added since the last measurement are at the end.
  std::list<Member> members_;
  Alarm alarm_;
};

}  // namespace toolcell::cells
