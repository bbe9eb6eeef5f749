#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "async/condition.hpp"

namespace toolcell::process {

struct TurnQueue;

/// Counts a program as starting for as long as it lives. Only as many start at once as there are cores, since dozens of
/// sandboxes that are being set up would leave none for other sessions' scripts.
class Turn {
 public:
  explicit Turn(std::shared_ptr<TurnQueue> queue);
  Turn(Turn&&) noexcept = default;
  Turn& operator=(Turn&&) = delete;
  ~Turn();

 private:
  std::shared_ptr<TurnQueue> queue_;
};

/// Await this straight before planning and starting a program on a strand that sessions share. That holds the strand
/// for a millisecond, and for far longer on a busy machine, so starts go one at a time with other work in between.
///
/// Sessions alternate, and each session's starts keep their order. Can be cancelled as Condition::wait can.
Awaitable<Turn> wait_for_turn_to_start(std::string session_id, std::stop_token stop);

}  // namespace toolcell::process
