#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <string>
#include <unordered_map>

#include "schema/steps.hpp"
#include "session/call_state.hpp"
#include "session/pool_work.hpp"

namespace toolcell::dispatch {

/// Work on a call whose cost its script or tool decides: parsing, checking against a schema or the policy, printing.
struct Check {
  CallPointer call{};
  /// It is never tried on the strand. Any other check is, and begins again on another thread if it takes too many
  /// steps.
  bool is_slow = false;
  /// May throw. Whatever it has changed when schema::Interrupted passes through it must be harmless to do again.
  std::function<ToolResult(const schema::KeepGoing&)> work{};
  /// Gets the outcome on the strand. That is a cancellation if the call has ended. It must keep the CheckRunner alive.
  Delivery then{};
  /// The size of the tree that it parses or prints, which no step counts.
  std::size_t tree_bytes = 0;
};

/// Decides where a session's checks run. Quick ones run at once, on the strand. The others wait in a queue for their
/// cell, and run on another thread one at a time, so that they delay that cell alone. Used on the host's strand.
class CheckRunner {
 public:
  /// `pool` must outlive it.
  CheckRunner(PoolWork& pool, std::chrono::milliseconds cpu_time) : pool_(&pool), cpu_time_(bounded(cpu_time)) {}

  /// It waits behind the cell's earlier checks, so that calls start, and a client's answers arrive, in order.
  void run_in_order(Check check);
  /// For a handler's result, which need not wait if it is quick.
  void run(Check check);

  /// Runs `work` on this thread, which may be any but the strand's. Its processor time is charged to the call's cell,
  /// and it is interrupted when the call ends.
  ToolResult run_here(const CallState& call, const std::function<ToolResult(const schema::KeepGoing&)>& work) const;

 private:
  /// Returns whether the check is done. If not, it is not tried here again.
  bool try_on_strand(Check& check);
  /// Returns whether the session's allowance had that many left.
  bool take_slices(std::size_t slices);
  void enqueue(Check check);
  void start_first(const std::string& cell_id);

  PoolWork* pool_;
  std::chrono::milliseconds cpu_time_;
  /// By cell. The first of each is running, and none is empty.
  std::unordered_map<std::string, std::deque<Check>> queues_;
  /// What the session may still spend on the strand, until the allowance is renewed.
  std::size_t slices_left_ = 0;
  Time renewal_{};
};

}  // namespace toolcell::dispatch
