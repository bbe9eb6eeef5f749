#include "async/condition.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace toolcell {

namespace asio = boost::asio;

struct Condition::Waiter : asio::steady_timer {
  using asio::steady_timer::basic_waitable_timer;
};

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw boost::system::system_error(asio::error::operation_aborted);
}

Awaitable<bool> Condition::wait(std::function<bool()> ready, Clock::time_point deadline, std::stop_token stop) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
  const auto executor = co_await asio::this_coro::executor;
  const auto cancellation = co_await asio::this_coro::cancellation_state;
  const auto waiter = std::make_shared<Waiter>(executor, deadline);
  std::erase_if(waiters_, [](const auto& other) { return other.expired(); });
  waiters_.push_back(waiter);
  // A stop may be requested on any thread.
  const std::stop_callback on_stop(stop, [&] { asio::post(executor, [waiter] { waiter->cancel(); }); });

  while (true) {
    throw_if_stopped(stop);
    if (cancellation.cancelled() != asio::cancellation_type::none) {
      throw boost::system::system_error(asio::error::operation_aborted);
    }
    if (ready()) co_return true;
    if (Clock::now() >= deadline) co_return false;
    boost::system::error_code woken;
    co_await waiter->async_wait(asio::redirect_error(asio::use_awaitable, woken));
  }
}

void Condition::notify() {
  for (const auto& weak : waiters_) {
    if (const auto waiter = weak.lock()) waiter->cancel();
  }
}

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer never fails.
FifoLock::Ticket::~Ticket() {
  lock_.queue_.erase(place_);
  lock_.moved_.notify();
}

Awaitable<> FifoLock::Ticket::wait(std::stop_token stop) {
  co_await lock_.moved_.wait([this] { return lock_.queue_.front() == this; }, never, stop);
}

}  // namespace toolcell
