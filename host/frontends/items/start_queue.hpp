#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <utility>

namespace toolcell::responses {

/// When a call starts, beside those around it.
enum class Order {
  at_once,
  /// After those that came before it have started.
  in_turn,
  /// In its turn, and the next call also waits for its output, since that call may need what this one changes.
  blocking,
};

/// Starts a session's calls and programs in the order in which they came. Used on the host's strand.
class StartQueue {
 public:
  struct Entry {
    Order order = Order::in_turn;
    /// Is given a function to call once it has its output.
    std::function<void(std::function<void()> done)> start{};
    /// Gives it its output without starting it.
    std::function<void()> cancel{};
  };

  void add(Entry entry) {
    if (closed_) {
      entry.cancel();
    } else if (entry.order == Order::at_once) {
      entry.start([] {});
    } else {
      waiting_.push_back(std::move(entry));
      advance();
    }
  }

  /// Starts what can start. Follow unblock() and each `done` with this.
  void advance() {
    while (!blocked_ && !waiting_.empty()) {
      const Entry entry = std::move(waiting_.front());
      waiting_.pop_front();
      blocked_ = entry.order == Order::blocking;
      entry.start([this, number = ++started_] { blocked_ = blocked_ && started_ != number; });
    }
  }

  /// Lets the next call start, though a blocking one has no output yet.
  void unblock() { blocked_ = false; }

  void cancel_waiting() {
    for (const Entry& entry : std::exchange(waiting_, {})) entry.cancel();
  }

  /// Cancels those that wait, and those that are added from now on.
  void close() {
    closed_ = true;
    cancel_waiting();
  }

  bool is_closed() const { return closed_; }

 private:
  std::deque<Entry> waiting_;
  /// Only the latest to have started can be what blocks the others.
  std::uint64_t started_ = 0;
  bool blocked_ = false;
  bool closed_ = false;
};

}  // namespace toolcell::responses
