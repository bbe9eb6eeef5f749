#pragma once

#include <memory>

#include "session/call_state.hpp"
#include "session/check_runner.hpp"
#include "session/host_core.hpp"
#include "session/pool_work.hpp"

namespace toolcell::dispatch {

/// Starts a call's handler, of whichever kind, and turns its answer into a checked result that is counted against the
/// cell's memory on its way. Used on the host's strand.
class HandlerRunner {
 public:
  /// `pool` and `checks` must outlive it.
  HandlerRunner(const HostCore& host, PoolWork& pool, CheckRunner& checks, const Limits& limits);

  // `done` gets the result on the strand, and must keep this object alive until then. These throw if the handler cannot
  // be started.

  void start(const CallPointer& call, const FunctionHandler& function, Delivery done);
  void start(const CallPointer& call, const CoroutineHandler& coroutine, Delivery done);
  /// `done` is dropped if the call ends before the client answers.
  void start(const CallPointer& call, const ClientHandler& on_call, Delivery done);

 private:
  CallContext context_of(const CallPointer& call) const;
  void coroutine_returned(const CallPointer& call, Json value, Delivery done);
  void client_answered(const CallPointer& call, ToolResult sent, Delivery done);

  boost::asio::any_io_executor strand_;
  std::shared_ptr<HostShared> shared_;
  PoolWork* pool_;
  CheckRunner* checks_;
  Limits limits_;
};

}  // namespace toolcell::dispatch
