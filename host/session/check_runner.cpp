#include "session/check_runner.hpp"

#include "protocol/limit_text.hpp"

namespace toolcell::dispatch {
namespace {

/// A session's checks may have about 5 ms of the strand in each 100 ms. An ordinary one takes less than a slice, and is
/// not counted.
constexpr std::size_t slices_on_strand = 200;
constexpr std::size_t tree_bytes_per_slice = std::size_t{32} << 10U;
constexpr std::chrono::milliseconds allowance_period{100};

/// Of the quick checks that have waited behind a slow one.
constexpr int most_checks_in_a_turn = 64;

/// How much processor time a check uses before its cell is told.
constexpr std::chrono::milliseconds charge_interval{10};

}  // namespace

void CheckRunner::run_in_order(Check check) {
  if (queues_.contains(check.call->request.cell_id)) {
    enqueue(std::move(check));
  } else {
    run(std::move(check));
  }
}

void CheckRunner::run(Check check) {
  if (!try_on_strand(check)) enqueue(std::move(check));
}

bool CheckRunner::try_on_strand(Check& check) {
  if (std::exchange(check.is_slow, true)) return false;
  if (!take_slices(check.tree_bytes / tree_bytes_per_slice)) return false;
  bool interrupted = false;
  const schema::KeepGoing keep_going = [this, &interrupted] {
    interrupted = !take_slices(1);
    return !interrupted;
  };
  ToolResult outcome = result_of([&] { return check.work(keep_going); });
  if (!interrupted) check.then(std::move(outcome));
  return !interrupted;
}

bool CheckRunner::take_slices(std::size_t slices) {
  if (slices == 0) return true;
  if (const Time now = Clock::now(); now >= renewal_) {
    slices_left_ = slices_on_strand;
    renewal_ = now + allowance_period;
  }
  if (slices > slices_left_) return false;
  slices_left_ -= slices;
  return true;
}

void CheckRunner::enqueue(Check check) {
  const std::string cell_id = check.call->request.cell_id;
  std::deque<Check>& queue = queues_[cell_id];
  queue.push_back(std::move(check));
  if (queue.size() == 1) start_first(cell_id);
}

void CheckRunner::start_first(const std::string& cell_id) {
  // A check stays in the queue during its `then`, so that what follows from it keeps its place behind the others.
  std::deque<Check>& queue = queues_.at(cell_id);
  for (int taken = 0; !queue.empty(); queue.pop_front()) {
    Check& check = queue.front();
    if (!check.call->ended && ++taken <= most_checks_in_a_turn && try_on_strand(check)) continue;
    // This copy of `then` keeps us alive after the check has left the queue.
    const auto finish = [this, &queue, cell_id, then = check.then](ToolResult outcome) {
      then(std::move(outcome));
      queue.pop_front();
      start_first(cell_id);
    };
    ToolResult refusal = result_of([&]() -> ToolResult {
      if (check.call->ended) return cancellation();
      // The work is destroyed on the other thread, and with it any large value that it holds.
      pool_->run([this, call = check.call, work = std::move(check.work)] { return run_here(*call, work); }, finish);
      return JsonText();
    });
    if (!refusal.error) return;
    check.then(std::move(refusal));
  }
  queues_.erase(cell_id);
}

ToolResult CheckRunner::run_here(const CallState& call,
                                 const std::function<ToolResult(const schema::KeepGoing&)>& work) const {
  const std::chrono::microseconds start = cells::thread_cpu_time();
  std::chrono::microseconds charged_until = start;
  std::optional<ToolError> interruption;
  const schema::KeepGoing keep_going = [&] {
    const std::chrono::microseconds now = cells::thread_cpu_time();
    if (now - charged_until >= charge_interval) call.account->charge_cpu_time(now - std::exchange(charged_until, now));
    if (call.request.stop.stop_requested()) {
      interruption = cancellation();
    } else if (now - start > cpu_time_) {
      // A direct call has no cell to end.
      interruption = ToolError(protocol::over_limit("checking the call", protocol::time_text(cpu_time_), "cpu_time"),
                               call_error::limit);
    }
    return !interruption;
  };
  ToolResult outcome = result_of([&] { return work(keep_going); });
  // Telling the cell takes a turn of the strand, which the check of an ordinary function's result is not worth.
  if (const auto rest = cells::thread_cpu_time() - charged_until; rest > std::chrono::microseconds(100))
    call.account->charge_cpu_time(rest);
  return interruption ? ToolResult(*interruption) : std::move(outcome);
}

}  // namespace toolcell::dispatch
