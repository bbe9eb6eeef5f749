#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <stop_token>
#include <vector>

#include <boost/asio/awaitable.hpp>

#include "async/clock.hpp"

namespace toolcell {

template <class Result = void>
using Awaitable = boost::asio::awaitable<Result>;

/// Throws what a cancelled Asio operation does, if `stop` has been requested.
void throw_if_stopped(const std::stop_token& stop);

/// A condition variable for coroutines that share a strand.
class Condition {
 public:
  /// Returns true once `ready` does, or false at the deadline. If it is cancelled, through Asio or through `stop`, it
  /// throws boost::system::system_error with `operation_aborted`.
  Awaitable<bool> wait(std::function<bool()> ready, Clock::time_point deadline, std::stop_token stop);
  void notify();

 private:
  struct Waiter;
  std::vector<std::weak_ptr<Waiter>> waiters_;
};

/// Lets coroutines that share a strand use something one at a time, in the order in which they asked.
class FifoLock {
 public:
  /// A place in the queue, which is given up when this is destroyed.
  class Ticket {
   public:
    explicit Ticket(FifoLock& lock) : lock_(lock), place_(lock.queue_.insert(lock.queue_.end(), this)) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    /// Completes when this ticket is the first. Can be cancelled as Condition::wait can.
    Awaitable<> wait(std::stop_token stop);

   private:
    FifoLock& lock_;
    std::list<const Ticket*>::iterator place_;
  };

 private:
  std::list<const Ticket*> queue_;
  Condition moved_;
};

}  // namespace toolcell
