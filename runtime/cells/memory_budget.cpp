#include "cells/memory_budget.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/concat.hpp"
#include "cells/machine_memory.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

/// A little more than one core can fill, page by page.
constexpr std::size_t fill_bytes_per_millisecond = 4 * mebibyte;
constexpr std::size_t least_measuring_interval_ms = 10;
/// Results can reach the host faster than cells fill memory.
constexpr std::size_t most_measuring_interval_ms = 1000;
/// The kernel runs a busy process for some milliseconds at a time, and it may then wait this long for its next slice.
constexpr std::size_t fill_bytes_per_time_slice = 8 * mebibyte;
constexpr std::chrono::seconds time_between_slices{1};

std::size_t default_budget() { return machine_memory_bytes() / mebibyte * 3 / 4 * mebibyte; }

}  // namespace

MemoryBudget::MemoryBudget(const boost::asio::any_io_executor& executor, std::size_t bytes)
    : limit_(bytes > 0 ? bytes : default_budget()), alarm_(executor, [this] { enforce(); }) {}

std::optional<std::string> MemoryBudget::refusal(bool session_is_idle) {
  const auto has_room = [this] { return total_ + cell_start_bytes <= limit_; };
  if (has_room()) return std::nullopt;
  measure();
  if (has_room()) return std::nullopt;
  // Ending a cell that has hardly grown would only trade one modest script for another.
  if (session_is_idle && !members_.empty() && members_.front().bytes > 4 * cell_start_bytes) return std::nullopt;
  return concat("another cell would exceed ", description());
}

MemoryBudget::Place MemoryBudget::add(Member member) {
  total_ += member.bytes;
  const auto place = members_.insert(members_.end(), std::move(member));
  // The alarm that enforce() has set allows for growth, and stays if it is sooner.
  set_alarm(total_);
  return place;
}

void MemoryBudget::remove(Place member) {
  total_ -= member->bytes;
  total_growth_ -= member->recent_growth;
  members_.erase(member);
}

void MemoryBudget::enforce() {
  measure();
  while (expected_bytes() > limit_) {
    // A copy, since ending the cell removes its member.
    const Member ended = members_.front();
    ended.end(concat(over_budget_words, description(), ", and this one was the largest, with ", ended.bytes / mebibyte,
                     " MiB"));
  }
  if (!members_.empty()) set_alarm(expected_bytes());
}

void MemoryBudget::measure() {
  const Time now = Clock::now();
  total_ = 0;
  total_growth_ = 0;
  for (Member& member : members_) {
    const std::size_t before = std::exchange(member.bytes, member.measure());
    if (std::exchange(member.measured, true) && member.bytes > before) {
      member.recent_growth = std::min(member.bytes - before, fill_bytes_per_time_slice);
      member.grew_at = now;
    } else if (now - member.grew_at >= time_between_slices) {
      member.recent_growth = 0;
    }
    total_ += member.bytes;
    total_growth_ += member.recent_growth;
  }
  members_.sort([](const Member& a, const Member& b) { return a.bytes > b.bytes; });
}

/// A killed cell frees its memory only when it gets a core. Until then, each growing cell has another time slice.
std::size_t MemoryBudget::expected_bytes() const { return total_ + std::min(total_growth_, limit_ / 2); }

void MemoryBudget::set_alarm(std::size_t taken_bytes) {
  static const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t room = limit_ - std::min(taken_bytes, limit_);
  const std::size_t until_full = room / (fill_bytes_per_millisecond * std::min(cores, members_.size()));
  alarm_.set(Clock::now() + std::chrono::milliseconds(
                                std::clamp(until_full, least_measuring_interval_ms, most_measuring_interval_ms)));
}

std::string MemoryBudget::description() const {
  return concat("the host's memory budget of ", protocol::bytes_text(limit_), " (memory_budget_bytes)");
}

}  // namespace toolcell::cells
