#pragma once

#include <csignal>
#include <memory>
#include <thread>
#include <utility>

namespace toolcell {

/// Starts a thread with every signal blocked, so that signals keep going to the threads that the harness chose.
template <class Function>
std::thread quiet_thread(Function function) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto restore = [](const sigset_t* mask) { ::pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<const sigset_t, decltype(restore)> restorer(&before, restore);
  return std::thread(std::move(function));
}

}  // namespace toolcell
