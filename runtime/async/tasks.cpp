#include "async/tasks.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

namespace toolcell {

namespace asio = boost::asio;

namespace {

void rethrow_unless_cancelled(const std::exception_ptr& thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const boost::system::system_error& error) {
    if (error.code() != asio::error::operation_aborted) throw;
  }
}

}  // namespace

void start_task(const asio::any_io_executor& executor, Awaitable<> task) {
  asio::post(executor, [executor, task = std::move(task)]() mutable {
    asio::co_spawn(executor, std::move(task), rethrow_unless_cancelled);
  });
}

Awaitable<> sleep_for(std::chrono::milliseconds time, std::stop_token stop) {
  Condition nothing;
  co_await nothing.wait([] { return false; }, Clock::now() + time, stop);
}

}  // namespace toolcell
