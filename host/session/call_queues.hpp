#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>

namespace toolcell::dispatch {

/// Lets a limited number of calls with the same key run at once. The rest wait, in the order in which they came.
class CallQueues {
 public:
  /// Starts a call, and returns whether it is running. If it is, leave() must follow.
  using Start = std::function<bool()>;

  void enter(const std::string& key, std::size_t limit, Start start) {
    Queue& queue = queues_[key];
    queue.limit = limit;
    queue.waiting.push_back(std::move(start));
    advance(key);
  }

  /// Must not be called from inside a Start.
  void leave(const std::string& key) {
    --queues_.at(key).running;
    advance(key);
  }

 private:
  struct Queue {
    std::size_t limit = 0;
    std::size_t running = 0;
    std::deque<Start> waiting{};
  };

  void advance(const std::string& key) {
    Queue& queue = queues_.at(key);
    while (queue.running < queue.limit && !queue.waiting.empty()) {
      const Start start = std::move(queue.waiting.front());
      queue.waiting.pop_front();
      if (start()) ++queue.running;
    }
    if (queue.running == 0) queues_.erase(key);
  }

  std::unordered_map<std::string, Queue> queues_;
};

}  // namespace toolcell::dispatch
