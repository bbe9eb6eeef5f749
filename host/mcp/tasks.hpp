#pragma once

#include <chrono>
#include <stop_token>

#include "process/condition.hpp"

namespace toolcell::mcp {

using process::Awaitable;
using process::Clock;
using process::Condition;
using process::never;

/// Between tries at something that keeps failing.
inline constexpr std::chrono::milliseconds longest_pause{30'000};

/// Runs `task` by itself, and drops what it throws. Unlike co_spawn, this never starts it before returning.
void spawn(const boost::asio::any_io_executor& executor, Awaitable<> task);

/// Can be cancelled as Condition::wait can.
Awaitable<> pause(std::chrono::milliseconds time, std::stop_token stop);

}  // namespace toolcell::mcp
