#pragma once

#include <chrono>
#include <stop_token>

#include "async/condition.hpp"

namespace toolcell {

/// Runs `task` by itself, and drops what it throws. Unlike co_spawn, this never starts it before returning.
void start_task(const boost::asio::any_io_executor& executor, Awaitable<> task);

/// Can be cancelled as Condition::wait can.
Awaitable<> sleep_for(std::chrono::milliseconds time, std::stop_token stop);

}  // namespace toolcell
