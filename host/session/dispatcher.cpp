#include "session/dispatcher.hpp"

#include <algorithm>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include "async/clock.hpp"
#include "base/concat.hpp"
#include "base/json_text_scan.hpp"
#include "policy/judge.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::dispatch {
namespace {

namespace asio = boost::asio;

/// Parsing and checking more than this would hold up the other sessions, so it is done on another thread.
constexpr std::size_t large_argument_bytes = 8 * mebibyte;
constexpr std::size_t large_argument_values = 50'000;

/// What a parsed value takes beside its text. `[[],[],…]` is twenty times as large as a tree.
constexpr std::size_t bytes_per_parsed_value = 64;

ToolError cancellation() { return ToolError("the call was cancelled", call_error::cancelled); }

/// What `work` returns, or else what it throws.
ToolResult result_of(const std::function<ToolResult()>& work) {
  try {
    return work();
  } catch (const ToolError& error) {
    return error;
  } catch (const std::exception& error) {
    return ToolError(error.what());
  } catch (...) {
    return ToolError("the tool threw something that is not a std::exception");
  }
}

Json parse(const JsonText& text, std::string_view what, const char* code) {
  try {
    return text.parse();
  } catch (const std::invalid_argument& error) {
    throw ToolError(concat("failed to parse ", what, ": ", error.what()), code);
  }
}

policy::Verdict verdict_on(const Policy& policy, const RegisteredTool& tool, const Json& arguments,
                           const Intent& intent) {
  const Exemption exemption = tool.exemption ? tool.exemption(arguments, intent) : Exemption::none;
  if (exemption == Exemption::from_policy) return {};
  if (exemption == Exemption::from_default) return policy::judge({.rules = policy.rules}, tool.key, false, intent);
  return policy::judge(policy, tool.key, tool.tool.spec.require_approval, intent);
}

ResultCheck check_for(const ToolPointer& tool, ResultCheck of_session) {
  if (!tool || !tool->contract.has_result_schema()) return ResultCheck::off;
  return tool->tool.spec.result_check.value_or(of_session);
}

}  // namespace

struct Dispatcher::Call {
  Call(ToolCall made, ToolPointer callee, Delivery delivery, ResultCheck check, const std::stop_token& session_stop)
      : request(std::move(made)),
        tool(std::move(callee)),
        deliver(std::move(delivery)),
        result_check(check_for(tool, check)),
        follow_session(session_stop, [this] { stop.request_stop(); }) {
    request.stop = stop.get_token();
  }

  bool direct() const { return request.cell_id.empty(); }
  bool is_client_owned() const { return std::holds_alternative<ClientHandler>(tool->tool.handler); }
  CallContext context() const {
    return {request.session_id, request.cell_id, request.call_id, request.stop, *request.context};
  }

  /// May run on any thread, while nothing else uses the arguments.
  void read_arguments(bool check) {
    arguments = parse(request.arguments, "function arguments", call_error::invalid_arguments);
    if (direct()) tool->contract.undo_declared_form(arguments);
    if (check) tool->contract.check_arguments(arguments, direct());
    if (direct()) request.arguments = arguments;
  }

  /// May run on any thread.
  ToolResult checked(const Json& value, ToolResult result) const {
    if (result_check == ResultCheck::off) return result;
    std::optional<std::string> mismatch = tool->contract.result_mismatch(value);
    if (mismatch && result_check == ResultCheck::reject) {
      return ToolError(*mismatch, call_error::invalid_result)
          .with_details(JsonText::adopt(concat(R"({"result":)", result.value.text(), '}')));
    }
    if (mismatch) result.note = std::move(*mismatch);
    return result;
  }

  ToolCall request;
  ToolPointer tool;
  Delivery deliver;
  CallHooks hooks;
  ResultCheck result_check;
  Time made_at = Clock::now();
  /// Null for a client-owned call that nothing here needs to look into.
  Json arguments;
  std::optional<Charge> parsed_charge;
  Intent intent;
  std::optional<PolicyRule> offered_rule;
  bool awaiting_approval = false;
  /// It counts against ToolSpec::max_running_calls.
  bool in_tool_queue = false;
  /// It counts against Limits::running_calls.
  bool in_cell_queue = false;
  /// A function or coroutine is running, though the call may have ended.
  bool in_handler = false;
  bool ended = false;
  std::stop_source stop;
  std::stop_callback<std::function<void()>> follow_session;
  asio::cancellation_signal cancel_coroutine;
};

Dispatcher::Dispatcher(const std::shared_ptr<HostCore>& host, std::string session_id, const SessionOptions& options)
    : strand_(host->runtime.get_executor()),
      host_(host),
      shared_(host->shared),
      events_(*host, std::move(session_id), options.on_event),
      on_client_call_(options.on_client_call),
      policy_(policy::in_workspace(options.policy, options.workspace)),
      approvals_(options.approvals),
      check_arguments_(options.check_arguments),
      result_check_(options.check_results ? options.result_check : ResultCheck::off),
      running_calls_(options.cells.limits.running_calls),
      parsed_bytes_limit_(options.cells.limits.memory_bytes) {}

void Dispatcher::cell_started(const std::string& cell_id, Context context, CellStarted event) {
  const Script& script = scripts_[cell_id] = {std::move(context)};
  events_.publish(cell_id, "", *script.context, std::move(event));
}

void Dispatcher::cell_ended(const std::string& cell_id, CellEnded event) {
  const auto script = scripts_.extract(cell_id);
  events_.publish(cell_id, "", *script.mapped().context, std::move(event));
}

void Dispatcher::dispatch(ToolCall request, ToolPointer tool, Delivery deliver, CallHooks hooks) {
  if (!request.context) {
    const auto script = scripts_.find(request.cell_id);
    request.context = script == scripts_.end() ? std::make_shared<RequestContext>() : script->second.context;
  }
  const auto call =
      std::make_shared<Call>(std::move(request), std::move(tool), std::move(deliver), result_check_, stop_.get_token());
  call->hooks = std::move(hooks);
  const ToolCall& made = call->request;
  calls_.emplace(made.call_id, call);
  if (call->hooks.on_event || events_.has_listeners()) publish(*call, CallStarted{made.name, made.arguments});
  attempt(call, [&] {
    if (stop_.stop_requested()) throw ToolError("the session is closed", call_error::cancelled);
    if (!call->tool) throw ToolError(concat("there is no tool named `", made.name, '`'), call_error::unknown_tool);
    if (call->direct() && !call->tool->tool.spec.callers.direct) {
      throw ToolError(concat("tool `", made.name, "` can only be called from a script"),
                      call_error::caller_not_allowed);
    }
    check_arguments(call);
  });
}

void Dispatcher::check_arguments(const CallPointer& call) {
  const RegisteredTool& tool = *call->tool;
  tool.contract.check_kind(call->request.arguments, call->direct());
  const bool check = tool.contract.checks_arguments(check_arguments_);
  const bool needs_value = check || !call->is_client_owned() || call->direct() || tool.tool.intent;
  if (!needs_value) {
    authorize(call);
    return;
  }
  const std::string& text = call->request.arguments.text();
  const std::size_t values = count_values(text);
  if (*parsed_bytes_ + values * bytes_per_parsed_value > parsed_bytes_limit_) {
    const std::string amount = protocol::bytes_text(parsed_bytes_limit_);
    throw ToolError(protocol::over_limit("the arguments of running calls, once parsed,", amount, "memory_bytes"),
                    call_error::limit);
  }
  call->parsed_charge.emplace(parsed_bytes_, values * bytes_per_parsed_value);
  if (text.size() > large_argument_bytes || values > large_argument_values) {
    const auto read = [call, check] {
      call->read_arguments(check);
      return ToolResult(JsonText());
    };
    off_strand(read, [this, call](ToolResult outcome) {
      if (outcome.error) end(call, std::move(outcome));
      attempt(call, [&] { authorize(call); });
    });
    return;
  }
  call->read_arguments(check);
  authorize(call);
}

void Dispatcher::authorize(const CallPointer& call) {
  if (ToolPointer other = call->tool->redirect ? call->tool->redirect(call->arguments) : nullptr)
    call->tool = std::move(other);
  const Tool& tool = call->tool->tool;
  if (tool.intent) call->intent = tool.intent(call->arguments);
  const policy::Verdict verdict = verdict_on(policy_, *call->tool, call->arguments, call->intent);
  switch (verdict.decision) {
    case Decision::allow:
      queue_for_tool(call);
      break;
    case Decision::ask:
      ask(call, verdict.reason);
      break;
    case Decision::deny:
      throw ToolError(concat(call->tool->key, " was not run: ", verdict.reason), call_error::denied);
  }
}

void Dispatcher::ask(const CallPointer& call, const std::string& reason) {
  if (is_approved_already(*call)) {
    queue_for_tool(call);
    return;
  }
  const ToolCall& request = call->request;
  call->awaiting_approval = true;
  call->offered_rule = policy::rule_to_offer(policy_, call->tool->key, call->intent);
  if (approvals_ == Approvals::ask) {
    mark_waiting_for_person(call->request.call_id, true);
    shared_->awaiting_approval.add(request.call_id, [self = shared_from_this(), call](Approval answer) {
      asio::post(self->strand_, [self, call, answer = std::move(answer)] {
        self->attempt(call, [&] { self->settle_approval(call, answer); });
      });
    });
  }
  // Nobody would answer a question that was never shown.
  if (!publish(*call, ApprovalRequested{call->tool->key, request.arguments, reason, call->intent, call->offered_rule}))
    throw ToolError(concat(call->tool->key, " was not run: the request for its approval failed"), call_error::rejected);
  if (approvals_ == Approvals::allow) settle_approval(call, {.approved = true});
  if (approvals_ == Approvals::deny) settle_approval(call, {.reason = concat(reason, ", and nobody can be asked")});
}

void Dispatcher::settle_approval(const CallPointer& call, const Approval& answer) {
  call->awaiting_approval = false;
  mark_waiting_for_person(call->request.call_id, false);
  publish(*call, ApprovalAnswered{answer});
  if (!answer.approved) {
    throw ToolError(
        concat(call->tool->key, " was not run: ", answer.reason.empty() ? "rejected by user" : answer.reason),
        call_error::rejected);
  }
  if (answer.remember && call->offered_rule) policy_.rules.push_back(*call->offered_rule);
  queue_for_tool(call);
  if (answer.scope != ApprovalScope::call) extend_approval(*call, answer);
}

void Dispatcher::extend_approval(const Call& approved, const Approval& answer) {
  if (answer.scope == ApprovalScope::session) {
    approved_tools_.insert(approved.tool);
  } else if (Script* script = script_of(approved)) {
    script->approved_tools.insert(approved.tool);
  }
  std::vector<CallPointer> covered;
  for (const auto& [id, call] : calls_) {
    // A call whose own answer is on its way keeps that answer.
    if (call->awaiting_approval && is_approved_already(*call) && shared_->awaiting_approval.take(id))
      covered.push_back(call);
  }
  std::ranges::sort(covered, {}, &Call::made_at);
  for (const CallPointer& call : covered) attempt(call, [&] { settle_approval(call, {.approved = true}); });
}

Dispatcher::Script* Dispatcher::script_of(const Call& call) {
  const auto script = scripts_.find(call.request.cell_id);
  // A program that a provider runs may have the same id as one of our cells, but never the same context.
  return script != scripts_.end() && script->second.context == call.request.context ? &script->second : nullptr;
}

bool Dispatcher::is_approved_already(const Call& call) {
  if (call.intent.leaves_sandbox) return false;
  const Script* script = script_of(call);
  return approved_tools_.contains(call.tool) || (script != nullptr && script->approved_tools.contains(call.tool));
}

void Dispatcher::queue_for_tool(const CallPointer& call) {
  const std::size_t limit = call->tool->tool.spec.max_running_calls;
  if (limit == 0 || call->hooks.held_for_pause) {
    admit(call);
    return;
  }
  tool_queues_.enter(call->tool->key, limit, [this, call] {
    if (call->ended) return false;
    call->in_tool_queue = true;
    attempt(call, [&] { admit(call); });
    return true;
  });
}

void Dispatcher::leave_queues(Call& call) {
  if (call.in_handler) return;
  // Later, so that when a script's calls are cancelled one by one, none of those that wait is started in between.
  if (std::exchange(call.in_tool_queue, false))
    asio::post(strand_, [self = shared_from_this(), key = call.tool->key] { self->tool_queues_.leave(key); });
  if (std::exchange(call.in_cell_queue, false))
    asio::post(strand_, [self = shared_from_this(), key = call.request.cell_id] { self->cell_queues_.leave(key); });
}

void Dispatcher::admit(const CallPointer& call) {
  if (call->hooks.client || call->is_client_owned()) {
    if (!call->hooks.client && call->tool->goes_to_session_client() && !on_client_call_) {
      throw ToolError(concat("tool `", call->tool->key, "` has no handler, and there is no client here to run it"),
                      call_error::not_runnable);
    }
    start_or_hold(call);
    return;
  }
  cell_queues_.enter(call->request.cell_id, running_calls_, [this, call] {
    if (call->ended) return false;
    call->in_cell_queue = true;
    attempt(call, [&] { start_or_hold(call); });
    return true;
  });
}

void Dispatcher::start_or_hold(const CallPointer& call) {
  if (call->hooks.on_ready) {
    call->hooks.on_ready();
  } else {
    start(call);
  }
}

void Dispatcher::start_held(const std::string& call_id) {
  const auto entry = calls_.find(call_id);
  if (entry == calls_.end()) return;
  const CallPointer call = entry->second;
  attempt(call, [&] { start(call); });
}

void Dispatcher::start(const CallPointer& call) {
  if (call->hooks.client) {
    start(call, call->hooks.client);
    return;
  }
  if (call->tool->goes_to_session_client()) {
    start(call, on_client_call_);
    return;
  }
  std::visit([&](const auto& handler) { start(call, handler); }, call->tool->tool.handler);
  if (call->is_client_owned()) return;
  call->in_handler = true;
  const std::optional<std::chrono::milliseconds> deadline = call->intent.answers_within;
  if (!deadline) return;
  if (const auto host = host_.lock()) host->runtime.set_deadline(call->request.call_id, *deadline);
}

void Dispatcher::start(const CallPointer& call, const FunctionHandler& function) {
  const auto run = [call, &function] {
    const Json value = function(call->arguments, call->context());
    return call->checked(value, value);
  };
  off_strand(run, [this, call](ToolResult result) { handler_returned(call, std::move(result)); });
}

void Dispatcher::start(const CallPointer& call, const CoroutineHandler& coroutine) {
  // The call keeps the tool alive, and with it whatever the coroutine has captured.
  auto done = [self = shared_from_this(), call](const std::exception_ptr& thrown, const Json& value) {
    self->handler_returned(call, result_of([&] {
                             if (thrown) std::rethrow_exception(thrown);
                             return call->checked(value, value);
                           }));
    self->work_done();
  };
  // Asio never completes an operation inside the call that starts it, so the count cannot come too late.
  asio::co_spawn(strand_, coroutine(std::move(call->arguments), call->context()),
                 asio::bind_cancellation_slot(call->cancel_coroutine.slot(), std::move(done)));
  ++work_in_progress_;
}

void Dispatcher::start(const CallPointer& call, const ClientHandler& on_call) {
  shared_->awaiting_result.add(call->request.call_id, [self = shared_from_this(), call](ToolResult result) {
    if (call->result_check != ResultCheck::off && !result.error) {
      result = result_of([&] {
        const Json value = parse(result.value, "the tool's result", call_error::invalid_result);
        return call->checked(value, std::move(result));
      });
    }
    asio::post(self->strand_,
               [self, call, result = std::move(result)]() mutable { self->end(call, std::move(result)); });
  });
  if (call->tool->asks_person || call->hooks.held_for_pause) mark_waiting_for_person(call->request.call_id, true);
  call->arguments = nullptr;
  call->parsed_charge.reset();
  const ToolCall& request = call->request;
  on_call({request.call_id, request.session_id, request.cell_id, request.name, std::move(call->request.arguments),
           request.stop, request.context});
}

void Dispatcher::handler_returned(const CallPointer& call, ToolResult result) {
  call->parsed_charge.reset();
  call->in_handler = false;
  call->in_cell_queue = false;
  end(call, std::move(result));
  leave_queues(*call);
  cell_queues_.leave(call->request.cell_id);
}

void Dispatcher::end(const CallPointer& call, ToolResult result) {
  if (std::exchange(call->ended, true)) return;
  const ToolCall& request = call->request;
  if (call->tool && call->tool->tool.spec.returns_mcp_result) result.mcp = true;
  calls_.erase(request.call_id);
  shared_->awaiting_result.take(request.call_id);
  if (call->awaiting_approval) {
    shared_->awaiting_approval.take(request.call_id);
    publish(*call, ApprovalAnswered{{.reason = cancellation().what()}});
  }
  leave_queues(*call);
  if (call->hooks.on_event || events_.has_listeners())
    publish(*call, CallEnded{request.name, result, since(call->made_at)});
  std::exchange(call->deliver, nullptr)(std::move(result));
}

void Dispatcher::cancel(const std::string& call_id) {
  const auto entry = calls_.find(call_id);
  if (entry == calls_.end()) return;
  const CallPointer call = entry->second;
  end(call, cancellation());
  call->stop.request_stop();
  call->cancel_coroutine.emit(asio::cancellation_type::terminal);
}

void Dispatcher::cancel_all() {
  while (!calls_.empty()) cancel(std::string(calls_.begin()->first));
}

void Dispatcher::close(std::function<void()> done) {
  cancel_all();
  request_stop();
  closers_.push_back(std::move(done));
  ++work_in_progress_;
  work_done();
}

bool Dispatcher::attempt(const CallPointer& call, const std::function<void()>& step) {
  if (call->ended) return false;
  ToolResult outcome = result_of([&] {
    step();
    return ToolResult(JsonText());
  });
  if (!outcome.error) return true;
  end(call, std::move(outcome));
  return false;
}

void Dispatcher::off_strand(std::function<ToolResult()> work, Delivery then) {
  const std::shared_ptr<HostCore> host = host_.lock();
  if (!host) throw cancellation();
  host->threads.run([self = shared_from_this(), work = std::move(work), then = std::move(then)]() mutable {
    ToolResult result = result_of(std::exchange(work, nullptr));
    // Everything moves to the strand, so that nothing of the session's is still held here once it has closed.
    const asio::any_io_executor strand = self->strand_;
    asio::post(strand, [self = std::move(self), then = std::move(then), result = std::move(result)]() mutable {
      then(std::move(result));
      self->work_done();
    });
  });
  ++work_in_progress_;
}

void Dispatcher::work_done() {
  if (--work_in_progress_ > 0) return;
  for (const auto& closer : std::exchange(closers_, {})) closer();
}

void Dispatcher::mark_waiting_for_person(const std::string& call_id, bool waiting) const {
  if (const auto host = host_.lock()) host->runtime.set_waiting_for_person(call_id, waiting);
}

bool Dispatcher::publish(const Call& call, Event::Body body) const {
  return events_.publish(call.request.cell_id, call.request.call_id, *call.request.context, std::move(body),
                         call.hooks.on_event);
}

void Dispatcher::publish_about(const std::string& call_id, Event::Body body) const {
  const auto call = calls_.find(call_id);
  if (call != calls_.end() && !publish(*call->second, std::move(body)))
    throw ToolError("an event handler of the harness threw");
}

}  // namespace toolcell::dispatch
