#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <toolcell/session.hpp>

#include "base/charge.hpp"
#include "session/call_queues.hpp"
#include "session/check_runner.hpp"
#include "session/event_publisher.hpp"
#include "session/host_core.hpp"

namespace toolcell::cells {
struct RuntimeShared;
}
namespace toolcell::policy {
struct Verdict;
}

namespace toolcell::dispatch {

/// Takes each of a session's calls through the same steps: its contract, the policy, a person's approval, its turn in
/// the queue, and its handler. A call is started at most once and ends exactly once. Used on the host's strand.
class Dispatcher : public std::enable_shared_from_this<Dispatcher> {
 public:
  using Delivery = std::function<void(ToolResult)>;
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

  /// Runs `work` on a thread of the pool, then gives what it returns, or the error that it throws, to `then` here.
  void off_strand(std::function<ToolResult()> work, Delivery then);

 private:
  using Call = CallState;

  /// A script that is running.
  struct Script {
    Context context;
    /// The tools that an approval covers for the rest of it.
    std::unordered_set<ToolPointer> approved_tools{};
  };

  void check_arguments(const CallPointer& call);
  void authorize(const CallPointer& call);
  void follow(const CallPointer& call, const policy::Verdict& verdict);
  void ask(const CallPointer& call, const std::string& reason);
  void settle_approval(const CallPointer& call, const Approval& answer);
  void extend_approval(const Call& approved, const Approval& answer);
  /// Null unless the call is a running script's.
  Script* script_of(const Call& call);
  bool is_approved_already(const Call& call);
  void queue_for_tool(const CallPointer& call);
  void leave_queues(Call& call);
  void admit(const CallPointer& call);
  void start_or_hold(const CallPointer& call);
  void start(const CallPointer& call);
  void start(const CallPointer& call, const FunctionHandler& function);
  void start(const CallPointer& call, const CoroutineHandler& coroutine);
  void start(const CallPointer& call, const ClientHandler& on_call);
  CallContext context_of(const CallPointer& call) const;
  void coroutine_returned(const CallPointer& call, Json value);
  void client_answered(const CallPointer& call, ToolResult sent);
  void handler_returned(const CallPointer& call, ToolResult result);
  void end(const CallPointer& call, ToolResult result);
  bool publish(const Call& call, Event::Body body) const;

  /// What goes on with `step` after a check, unless that has failed the call.
  Delivery after_check(const CallPointer& call, std::function<void()> step);
  /// Shares a value. If it is costly, it is destroyed on another thread.
  std::shared_ptr<Json> share(Json value, Check::Cost cost) const;
  /// Runs a step, and fails the call if that throws. Does nothing if the call has ended. Returns whether the step ran.
  bool attempt(const CallPointer& call, const std::function<void()>& step);
  void work_done();

  boost::asio::any_io_executor strand_;
  std::weak_ptr<HostCore> host_;
  std::shared_ptr<HostShared> shared_;
  std::shared_ptr<const cells::RuntimeShared> runtime_;
  EventPublisher events_;
  ClientHandler on_client_call_;
  /// Is replaced rather than changed, since a check on another thread may be reading it.
  std::shared_ptr<const Policy> policy_;
  Approvals approvals_;
  bool check_arguments_;
  ResultCheck result_check_;
  Limits limits_;
  /// The arguments of the session's running calls.
  Meter parsed_bytes_ = make_meter();
  std::shared_ptr<const cells::CellAccount> account_without_cell_ = std::make_shared<cells::CellAccount>();
  CheckRunner checks_;

  std::unordered_map<std::string, CallPointer> calls_;
  std::unordered_map<std::string, Script> scripts_;
  /// The tools that an approval covers for the rest of the session. A new tool of the same name is not among them.
  std::unordered_set<ToolPointer> approved_tools_;
  /// By tool, for ToolSpec::max_running_calls.
  CallQueues tool_queues_;
  /// By cell, for Limits::running_calls. Direct calls share the queue that has no cell id.
  CallQueues cell_queues_;
  std::stop_source stop_;
  /// Handlers and checks that have not returned, though their calls may have ended.
  std::size_t work_in_progress_ = 0;
  std::vector<std::function<void()>> closers_;
};

}  // namespace toolcell::dispatch
