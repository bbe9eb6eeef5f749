#pragma once

#include <exception>
#include <memory>

#include "async/tasks.hpp"

namespace toolcell::mcp {

/// Work that many callers need and that must be done only once at a time, such as refreshing a token.
class SharedTask {
 public:
  bool is_running() const { return run_ && !run_->ended; }

  /// Starts `task` unless an earlier one is still running. It runs to its end, and keeps `owner` alive until then.
  void start(const boost::asio::any_io_executor& executor, std::shared_ptr<const void> owner, Awaitable<> task) {
    if (is_running()) return;
    run_ = std::make_shared<Run>();
    start_task(executor, perform(std::move(owner), std::move(task), run_));
  }

  /// The same, and waits for whichever task runs. Throws what that throws. `stop` ends only the wait.
  Awaitable<> join(std::shared_ptr<const void> owner, Awaitable<> task, std::stop_token stop) {
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
    const auto executor = co_await boost::asio::this_coro::executor;
    start(executor, std::move(owner), std::move(task));
    const std::shared_ptr<Run> run = run_;
    co_await run->changed.wait([&] { return run->ended; }, never, stop);
    if (run->thrown) std::rethrow_exception(run->thrown);
  }

 private:
  struct Run {
    bool ended = false;
    std::exception_ptr thrown;
    Condition changed;
  };

  static Awaitable<> perform([[maybe_unused]] std::shared_ptr<const void> owner, Awaitable<> task,
                             std::shared_ptr<Run> run) {
    try {
      co_await std::move(task);
    } catch (...) {
      run->thrown = std::current_exception();
    }
    run->ended = true;
    run->changed.notify();
  }

  std::shared_ptr<Run> run_;
};

}  // namespace toolcell::mcp
