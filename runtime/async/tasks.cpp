#include "async/tasks.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/post.hpp>

namespace toolcell {

namespace asio = boost::asio;

void start_task(const asio::any_io_executor& executor, Awaitable<> task) {
  asio::post(executor, [executor, task = std::move(task)]() mutable {
    asio::co_spawn(executor, std::move(task), asio::detached);
  });
}

Awaitable<> sleep_for(std::chrono::milliseconds time, std::stop_token stop) {
  Condition nothing;
  co_await nothing.wait([] { return false; }, Clock::now() + time, stop);
}

}  // namespace toolcell
