#include "process/turns.hpp"

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

#include <boost/asio/execution_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "async/tasks.hpp"

namespace toolcell::process {

namespace asio = boost::asio;

/// The starts that wait on one strand, and used on that.
struct TurnQueue {
  struct Waiting {
    std::string session_id;
    Condition wake{};
  };

  asio::any_io_executor strand;
  std::list<Waiting> waiting{};
  std::size_t starting = 0;
};

namespace {

/// Another session's request takes many short handlers in a row, each of which would otherwise wait for a start.
constexpr std::chrono::milliseconds pause_between_starts{1};
/// A start can hang, as on a network file system, and must not keep the others waiting.
constexpr std::chrono::milliseconds longest_wait_for_a_core{50};

std::size_t cores() {
  static const std::size_t count = std::max(std::thread::hardware_concurrency(), 2U);
  return count;
}

/// Finds a strand's queue, since a command tool knows no host, but only where it is run.
class TurnQueues : public asio::execution_context::service {
 public:
  using key_type = TurnQueues;  // NOLINT(readability-identifier-naming): Asio looks for this name.

  explicit TurnQueues(asio::execution_context& context) : service(context) {}

  static std::shared_ptr<TurnQueue> of(const asio::any_io_executor& strand) {
    auto& self = asio::use_service<TurnQueues>(asio::query(strand, asio::execution::context));
    const std::scoped_lock lock(self.mutex_);
    std::erase_if(self.queues_, [](const auto& queue) { return queue.expired(); });
    for (const auto& weak : self.queues_) {
      if (auto queue = weak.lock(); queue && queue->strand == strand) return queue;
    }
    auto queue = std::make_shared<TurnQueue>(strand);
    self.queues_.push_back(queue);
    return queue;
  }

 private:
  void shutdown() override {}

  std::mutex mutex_;
  std::vector<std::weak_ptr<TurnQueue>> queues_;
};

/// A place in a queue. When the first is given up, its session's other places go to the back.
class Place {
 public:
  Place(std::shared_ptr<TurnQueue> queue, std::string session_id)
      : queue_(std::move(queue)), entry_(queue_->waiting.insert(queue_->waiting.end(), {std::move(session_id)})) {}
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;

  // NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer never fails.
  ~Place() {
    auto& waiting = queue_->waiting;
    const bool was_first = is_first();
    const std::string session_id = std::move(entry_->session_id);
    waiting.erase(entry_);
    if (!was_first || waiting.empty()) return;
    std::list<TurnQueue::Waiting> own;
    for (auto next = waiting.begin(); next != waiting.end();) {
      if (const auto entry = next++; entry->session_id == session_id) own.splice(own.end(), waiting, entry);
    }
    waiting.splice(waiting.end(), own);
    waiting.front().wake.notify();
  }

  bool is_first() const { return entry_ == queue_->waiting.begin(); }
  Condition& wake() const { return entry_->wake; }

 private:
  std::shared_ptr<TurnQueue> queue_;
  std::list<TurnQueue::Waiting>::iterator entry_;
};

}  // namespace

Turn::Turn(std::shared_ptr<TurnQueue> queue) : queue_(std::move(queue)) { ++queue_->starting; }

// NOLINTNEXTLINE(bugprone-exception-escape): cancelling a timer never fails.
Turn::~Turn() {
  if (!queue_) return;
  --queue_->starting;
  if (!queue_->waiting.empty()) queue_->waiting.front().wake.notify();
}

Awaitable<Turn> wait_for_turn_to_start(std::string session_id, std::stop_token stop) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the analyser does not see the frame being set up.
  const auto strand = co_await asio::this_coro::executor;
  const std::shared_ptr<TurnQueue> queue = TurnQueues::of(strand);
  const Place place(queue, std::move(session_id));
  if (place.is_first()) {
    // So that the calls which came with this one find it in the queue.
    co_await asio::post(strand, asio::use_awaitable);
  } else {
    co_await place.wake().wait([&] { return place.is_first(); }, never, stop);
    co_await sleep_for(pause_between_starts, stop);
  }
  co_await place.wake().wait([&] { return queue->starting < cores(); }, Clock::now() + longest_wait_for_a_core, stop);
  co_return Turn(queue);
}

}  // namespace toolcell::process
