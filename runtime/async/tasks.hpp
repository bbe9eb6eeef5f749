#pragma once

#include <chrono>
#include <stop_token>

#include "async/condition.hpp"

namespace toolcell {

/// Runs `task` by itself. Unlike co_spawn, this never starts it before returning. What it throws, other than its
/// cancellation, leaves the executor's run(), where an EventThread reports it.
void start_task(const boost::asio::any_io_executor& executor, Awaitable<> task);

/// Can be cancelled as Condition::wait can.
Awaitable<> sleep_for(std::chrono::milliseconds time, std::stop_token stop);

}  // namespace toolcell
