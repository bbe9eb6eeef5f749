#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <unordered_map>

#include <toolcell/session.hpp>

#include "base/charge.hpp"
#include "session/call_queues.hpp"
#include "session/check_runner.hpp"
#include "session/event_publisher.hpp"
#include "session/handler_runner.hpp"
#include "session/host_core.hpp"
#include "session/permissions.hpp"
#include "session/pool_work.hpp"

namespace toolcell::cells {
struct RuntimeShared;
}

namespace toolcell::dispatch {

/// Takes each of a session's calls through the same steps: its contract, the policy, a person's approval, its turn in
/// the queue, and its handler. A call is started at most once and ends exactly once. Used on the host's strand.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  using Context = std::shared_ptr<const RequestContext>;

  Dispatcher(const std::shared_ptr<HostCore>& host, std::string session_id, const SessionOptions& options);

  /// The cell's calls and events have `context` from now on.
  void cell_started(const std::string& cell_id, Context context, CellStarted event);
  void cell_ended(const std::string& cell_id, CellEnded event);

  /// `deliver` gets the call's result, even if that is its cancellation. A null `tool` is an unknown one.
  void dispatch(ToolCall request, ToolPointer tool, Delivery deliver, CallHooks hooks = {});
  /// See CallHooks::on_ready. Does nothing if the call has ended.
  void start_held(const std::string& call_id);
  void cancel(const std::string& call_id);
  void cancel_all();
  /// Cancels every call and refuses new ones. Calls back once no handler is running.
  void close(std::function<void()> done);
  /// Asks every handler to stop. Unlike the rest, this may be called from any thread.
  void request_stop() { stop_.request_stop(); }

  void mark_waiting_for_person(const std::string& call_id, bool waiting) const;
  /// Publishes an event about a call that has not ended.
  void publish_about(const std::string& call_id, Event::Body body) const;

  /// See PoolWork::run.
  void off_strand(std::function<ToolResult()> work, Delivery then) { pool_->run(std::move(work), std::move(then)); }

 private:
  void check_arguments(const CallPointer& call);
  void authorize(const CallPointer& call);
  void follow(const CallPointer& call, const policy::Verdict& verdict);
  void ask(const CallPointer& call, const std::string& reason);
  void settle_approval(const CallPointer& call, const Approval& answer);
  void settle_covered_calls();
  void queue_for_tool(const CallPointer& call);
  void leave_queues(CallState& call);
  void admit(const CallPointer& call);
  void start_or_hold(const CallPointer& call);
  void start(const CallPointer& call);
  void start(const CallPointer& call, const ClientHandler& on_call);
  void start(const CallPointer& call, const auto& function_or_coroutine);
  void handler_returned(const CallPointer& call, ToolResult result);
  void end(const CallPointer& call, ToolResult result);
  bool publish(const CallState& call, Event::Body body) const;

  /// What goes on with `step` after a check, unless that has failed the call.
  Delivery after_check(const CallPointer& call, std::function<void()> step);
  /// Runs a step, and fails the call if that throws. Does nothing if the call has ended.
  void attempt(const CallPointer& call, const std::function<void()>& step);

  boost::asio::any_io_executor strand_;
  std::weak_ptr<HostCore> host_;
  std::shared_ptr<HostShared> shared_;
  std::shared_ptr<const cells::RuntimeShared> runtime_;
  EventPublisher events_;
  ClientHandler on_client_call_;
  Permissions permissions_;
  Approvals approvals_;
  bool check_arguments_;
  ResultCheck result_check_;
  Limits limits_;
  /// The arguments of the session's running calls.
  Meter parsed_bytes_ = make_meter();
  std::shared_ptr<const cells::CellAccount> account_without_cell_ = std::make_shared<cells::CellAccount>();
  std::shared_ptr<PoolWork> pool_;
  CheckRunner checks_;
  HandlerRunner handlers_;

  std::unordered_map<std::string, CallPointer> calls_;
  /// Of each script that is running, by cell.
  std::unordered_map<std::string, Context> contexts_;
  /// By tool, for ToolSpec::max_running_calls.
  CallQueues tool_queues_;
  /// By cell, for Limits::running_calls. Direct calls share the queue that has no cell id.
  CallQueues cell_queues_;
  std::stop_source stop_;
};

}  // namespace toolcell::dispatch
