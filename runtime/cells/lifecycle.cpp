#include "cells/lifecycle.hpp"

namespace toolcell::cells {
namespace {

constexpr std::chrono::milliseconds time_to_finish{250};

}  // namespace

Lifecycle::Lifecycle(Time now, const Limits& limits)
    : origin_(now), wall_time_(bounded(limits.wall_time)), unobserved_time_(bounded(limits.unobserved_time)) {}

Lifecycle::Action Lifecycle::observe(Time now, std::chrono::milliseconds yield_time) {
  if (observed()) return Action::refuse;
  if (phase_ != Phase::running) {
    close();
    return Action::hand_over;
  }
  yield_at_ = age(now) + bounded(yield_time);
  // Asking without waiting is answered even while the clocks stand still.
  return yield_time.count() <= 0 ? yield(now) : Action::none;
}

void Lifecycle::abandon(Time now) {
  yield_at_.reset();
  unobserved_since_ = age(now);
}

Lifecycle::Action Lifecycle::yield(Time now) {
  if (!observed()) return Action::none;
  abandon(now);
  return Action::yield;
}

Lifecycle::Action Lifecycle::end(Time now) {
  if (phase_ != Phase::running) return Action::none;
  set_paused(now, false);
  if (observed()) {
    close();
    return Action::hand_over;
  }
  phase_ = Phase::finished;
  return Action::none;
}

void Lifecycle::close() {
  phase_ = Phase::closed;
  yield_at_.reset();
}

void Lifecycle::set_paused(Time now, bool paused) {
  if (paused == paused_at_.has_value()) return;
  origin_ = now - age(now);
  paused_at_ = paused ? std::optional(now) : std::nullopt;
}

void Lifecycle::put_off_yield(Time now, std::optional<Time> time) {
  if (yield_held_until_ && !time && yield_at_ && *yield_at_ <= age(now)) yield_at_ = age(now) + time_to_finish;
  yield_held_until_ = time;
}

Time Lifecycle::yield_deadline() const {
  return yield_at_ ? std::max(origin_ + *yield_at_, yield_held_until_.value_or(origin_)) : Time::max();
}

std::optional<Time> Lifecycle::deadline() const {
  if (phase_ == Phase::closed || paused_at_) return std::nullopt;
  const Time next = observed() ? yield_deadline() : origin_ + unobserved_since_ + unobserved_time_;
  return phase_ == Phase::running ? std::min(next, origin_ + wall_time_) : next;
}

Lifecycle::Action Lifecycle::tick(Time now) {
  if (now < deadline().value_or(Time::max())) return Action::none;
  if (phase_ == Phase::running && age(now) >= wall_time_) return Action::time_out;
  return observed() ? yield(now) : Action::expire;
}

}  // namespace toolcell::cells
