#include "mcp_server/drain.hpp"

#include <utility>

namespace toolcell::mcp_server {
namespace {

/// Each wait lasts at least this long, in which the request of a connection that has just been accepted can arrive.
constexpr std::chrono::milliseconds time_between_looks{20};
constexpr std::chrono::seconds time_for_last_responses{1};

}  // namespace

void Drain::start(Clock::duration time, std::function<void()> done) {
  server_->draining = true;
  const auto has_no_work = [this] {
    return http_->open_requests == 0 && server_->waiting.empty() && !tools_->has_open_scripts();
  };
  wait_until(has_no_work, time, [this, done = std::move(done)] { close_sessions(done); });
}

void Drain::close_sessions(std::function<void()> done) {
  http_->listening.request_stop();
  tools_->close([this, done = std::move(done)] {
    wait_until([this] { return http_->open_requests == 0; }, time_for_last_responses, done);
  });
}

void Drain::wait_until(std::function<bool()> is_over, Clock::duration time, std::function<void()> then) {
  is_over_ = std::move(is_over);
  then_ = std::move(then);
  deadline_ = Clock::now() + time;
  next_look_.set(Clock::now() + time_between_looks);
}

void Drain::look() {
  if (is_over_() || Clock::now() >= deadline_) {
    std::exchange(then_, nullptr)();
  } else {
    next_look_.set(Clock::now() + time_between_looks);
  }
}

}  // namespace toolcell::mcp_server
