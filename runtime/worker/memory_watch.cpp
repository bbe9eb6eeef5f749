#include "worker/memory_watch.hpp"

#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "worker/cpu_timer.hpp"
#include "worker/memory_map.hpp"

namespace toolcell::worker {
namespace {

/// A real-time signal, since gVisor would keep only one of any other kind when several timers expire.
int timer_signal() { return SIGRTMIN; }

/// About as fast as the kernel can clear huge pages.
constexpr std::size_t max_bytes_per_microsecond = 8192;
constexpr std::size_t min_microseconds = 2000;

sigset_t timer_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, timer_signal());
  return signals;
}

void expire_when_filled(timer_t timer, std::size_t room_bytes) {
  const std::size_t microseconds = std::max(room_bytes / max_bytes_per_microsecond, min_microseconds);
  itimerspec when{};
  when.it_value = {static_cast<time_t>(microseconds / 1'000'000), static_cast<long>(microseconds % 1'000'000 * 1000)};
  // This fails only if the cell has just ended.
  ::timer_settime(timer, 0, &when, nullptr);
}

}  // namespace

MemoryWatch::MemoryWatch() {
  const sigset_t signals = timer_signals();
  check(::sigprocmask(SIG_BLOCK, &signals, nullptr), "sigprocmask");
  due_.reset(check(::signalfd(-1, &signals, SFD_NONBLOCK), "signalfd"));
}

void MemoryWatch::add(pid_t cell, std::size_t used_bytes, std::size_t cap_bytes) {
  clockid_t clock{};
  if (const int error = ::clock_getcpuclockid(cell, &clock))
    throw std::system_error(error, std::generic_category(), "its CPU clock cannot be read");
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = timer_signal();
  event.sigev_value.sival_int = cell;
  timer_t timer = make_cpu_timer(clock, event);
  cells_[cell] = {timer, cap_bytes};
  expire_when_filled(timer, cap_bytes - std::min(used_bytes, cap_bytes));
}

std::string MemoryWatch::measure() {
  std::string failure;
  const sigset_t signals = timer_signals();
  const timespec at_once{};
  // Reading the descriptor would not give the timer's value under gVisor.
  for (siginfo_t signal{}; ::sigtimedwait(&signals, &signal, &at_once) > 0;) {
    const auto found = cells_.find(signal.si_value.sival_int);
    if (found == cells_.end()) continue;
    auto& [cell, watched] = *found;
    std::size_t used = 0;
    try {
      used = used_bytes(cell);
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
    if (used > watched.cap_bytes) {
      watched.killed = true;
      ::kill(cell, SIGKILL);
    } else {
      expire_when_filled(watched.timer, watched.cap_bytes - used);
    }
  }
  return failure;
}

bool MemoryWatch::remove(pid_t cell) {
  const auto entry = cells_.extract(cell);
  if (entry) ::timer_delete(entry.mapped().timer);
  return entry && entry.mapped().killed;
}

}  // namespace toolcell::worker
