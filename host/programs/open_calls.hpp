#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>

#include "programs/actions.hpp"

namespace toolcell::programs {

/// A program's calls that have been dispatched and have not ended. Limits::calls bounds them.
class OpenCalls {
 public:
  enum class State {
    /// It is being checked, is queued, or its tool is running.
    running,
    /// It needs a reply from the client.
    waiting,
    /// Its reply has come, and is held until the other calls have theirs.
    replied,
    /// It has been given its reply, which has yet to take effect.
    answered,
  };

  struct Call {
    State state = State::running;
    Need need = Need::result;
    /// Its request has gone to the client.
    bool asked = false;
    /// It is recorded as started.
    bool started = false;
  };

  void add(std::uint64_t number) {
    calls_.emplace(number, Call{});
    ++count_of(State::running);
  }

  /// Null if the call is not open. Its state changes only through set_state.
  Call* find(std::uint64_t number) {
    const auto entry = calls_.find(number);
    return entry == calls_.end() ? nullptr : &entry->second;
  }

  void set_state(Call& call, State state) {
    --count_of(call.state);
    call.state = state;
    ++count_of(state);
  }

  void remove(std::uint64_t number) {
    --count_of(calls_.at(number).state);
    calls_.erase(number);
  }

  std::size_t count(State state) const { return counts_.at(static_cast<std::size_t>(state)); }
  bool empty() const { return calls_.empty(); }
  bool all_need_client() const { return count(State::running) + count(State::answered) == 0; }
  auto begin() { return calls_.begin(); }
  auto end() { return calls_.end(); }

 private:
  std::size_t& count_of(State state) { return counts_.at(static_cast<std::size_t>(state)); }

  std::map<std::uint64_t, Call> calls_;
  std::array<std::size_t, 4> counts_{};
};

}  // namespace toolcell::programs
