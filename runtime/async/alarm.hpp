#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <boost/asio/steady_timer.hpp>

#include "async/clock.hpp"

namespace toolcell {

/// Calls back at a deadline that can be moved, and never after it has been destroyed.
class Alarm {
 public:
  Alarm(const boost::asio::any_io_executor& executor, std::function<void()> callback)
      : timer_(executor), state_(std::make_shared<State>(State{std::move(callback)})) {}

  /// Moving the deadline later costs nothing, so the callback may come early. It should check the time, and set the
  /// alarm again.
  void set(std::optional<Time> deadline) {
    if (!deadline || (state_->armed && timer_.expiry() <= *deadline)) return;
    state_->armed = true;
    timer_.expires_at(*deadline);
    timer_.async_wait([weak = std::weak_ptr(state_)](const boost::system::error_code& cancelled) {
      const std::shared_ptr<State> state = weak.lock();
      if (cancelled || !state) return;
      state->armed = false;
      state->callback();
    });
  }

 private:
  struct State {
    std::function<void()> callback;
    bool armed = false;
  };

  boost::asio::steady_timer timer_;
  std::shared_ptr<State> state_;
};

}  // namespace toolcell
