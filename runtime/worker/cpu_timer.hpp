#pragma once

#include <cerrno>
#include <csignal>
#include <ctime>
#include <system_error>

namespace toolcell::worker {

/// A timer on the CPU clock of a cell. Throws std::system_error, whose text is fit to be the script's error.
inline timer_t make_cpu_timer(clockid_t clock, sigevent on_expiry) {
  timer_t timer{};
  if (::timer_create(clock, &on_expiry, &timer) == 0) return timer;
  // Each timer reserves one of the user's pending signals.
  throw std::system_error(errno, std::generic_category(),
                          errno == EAGAIN ? "its limits need two timers, and the user has used up `ulimit -i`"
                                          : "its limits need timers on its CPU clock, and timer_create fails");
}

}  // namespace toolcell::worker
