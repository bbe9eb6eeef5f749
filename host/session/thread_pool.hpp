#pragma once

#include <functional>
#include <memory>

namespace toolcell::dispatch {

/// Runs each task at once, on a thread that is idle or a new one. Tools block, so with a fixed number of threads one
/// session's calls could keep another's waiting for ever. May be used from any thread.
class ThreadPool {
 public:
  ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  /// Waits for the tasks to return.
  ~ThreadPool();

  /// `task` must not throw. Throws std::system_error, and does not run it, if the system has no room for a thread.
  void run(std::function<void()> task);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace toolcell::dispatch
