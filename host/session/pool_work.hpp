#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "session/call_state.hpp"
#include "session/host_core.hpp"

namespace toolcell::dispatch {

/// A session's work on the host's pool of threads. Such work may outlast its call, so it is counted, and the session
/// waits for it when it closes. Used on the host's strand.
class PoolWork : public std::enable_shared_from_this<PoolWork> {
 public:
  explicit PoolWork(const std::shared_ptr<HostCore>& host) : strand_(host->runtime.get_executor()), host_(host) {}

  /// Runs `work` on a thread of the pool, then gives what it returns, or the error that it throws, to `then` here.
  /// Throws if there is no thread for it.
  void run(std::function<ToolResult()> work, Delivery then);

  /// Shares a value that would take long to destroy. That will be done on a thread of the pool.
  std::shared_ptr<Json> share_large(Json value) const;

  /// These two count work that runs elsewhere, such as a coroutine.
  void began() { ++in_progress_; }
  void ended();
  /// Calls back once nothing is in progress, which may be at once.
  void when_idle(std::function<void()> done);

 private:
  boost::asio::any_io_executor strand_;
  std::weak_ptr<HostCore> host_;
  std::size_t in_progress_ = 0;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace toolcell::dispatch
