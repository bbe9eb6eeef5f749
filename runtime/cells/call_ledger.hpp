#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/limits.hpp>

#include "async/clock.hpp"
#include "cells/call_outcome.hpp"

namespace toolcell::cells {

/// What became of a cell's calls, in bounded space.
struct CallHistory {
  struct Entry {
    std::uint64_t number = 0;
    std::string tool{};
    CallOutcome outcome = CallOutcome::succeeded;
    /// The start of its error's message.
    std::string error{};
    /// 1 for the first call to end, and so on.
    std::size_t place = 0;
  };

  /// A few of the calls, in the order in which they ended. The latest of each tool and outcome stays longest, so that
  /// one payment is still here after a thousand lookups.
  std::vector<Entry> sample{};
  /// How many calls had each outcome.
  std::array<std::size_t, call_outcome_count> totals{};

  std::size_t total(CallOutcome outcome) const { return totals.at(static_cast<std::size_t>(outcome)); }
  std::size_t ended() const { return sample.empty() ? 0 : sample.back().place; }
  void add(Entry entry);
};

/// The host's own record of one cell's calls. The cell applies the same limits, but the host does not trust it to.
class CallLedger {
 public:
  struct Pending {
    std::string call_id{};
    /// The key in `tools`.
    std::string tool{};
    std::size_t argument_bytes = 0;
    /// A copy of the arguments to keep with the result, if they are short.
    std::string arguments{};
    std::stop_source stop{};
    bool waiting_for_person = false;
    std::optional<Time> deadline{};
  };

  explicit CallLedger(const Limits& limits) : limits_(&limits) {}

  /// Throws protocol::Violation if the call is out of sequence or over a limit.
  const Pending& open(std::uint64_t number, Pending call);
  /// Returns nothing if the call is not pending.
  std::optional<Pending> close(std::uint64_t number, CallOutcome outcome, std::string_view error = {});

  // These two ignore a call that is not pending.
  void set_waiting_for_person(std::uint64_t number, bool waiting);
  void set_deadline(std::uint64_t number, Time deadline);

  const std::map<std::uint64_t, Pending>& pending() const { return pending_; }
  std::size_t unanswered_bytes() const { return unanswered_bytes_; }
  std::size_t made() const { return made_; }
  const CallHistory& history() const { return history_; }
  bool waits_for_person() const { return waiting_for_person_ > 0; }
  /// The deadline of the pending call, if there is just one.
  std::optional<Time> sole_deadline() const;

 private:
  const Limits* limits_;
  std::map<std::uint64_t, Pending> pending_;
  std::uint64_t made_ = 0;
  std::size_t unanswered_bytes_ = 0;
  std::size_t waiting_for_person_ = 0;
  CallHistory history_;
};

}  // namespace toolcell::cells
