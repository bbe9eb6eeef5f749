#include "session/dispatcher.hpp"

#include <algorithm>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include "async/clock.hpp"
#include "base/concat.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "cells/service.hpp"
#include "policy/judge.hpp"
#include "protocol/limit_text.hpp"
#include "session/call_results.hpp"

namespace toolcell::dispatch {
namespace {

namespace asio = boost::asio;

// Parsing, printing, judging or freeing more than these would hold up the other sessions.
constexpr std::size_t large_argument_bytes = 8 * mebibyte;
constexpr std::size_t large_argument_values = 50'000;
constexpr std::size_t large_tree_bytes = 2 * mebibyte;
constexpr std::size_t large_script_bytes = std::size_t{16} << 10U;

Check::Cost high_if(bool large) { return large ? Check::Cost::high : Check::Cost::unknown; }

/// May be done again after schema::Interrupted.
void read_arguments(CallState& call, bool check, const schema::KeepGoing& keep_going) {
  Json& arguments = *call.arguments;
  const RegisteredTool& tool = *call.tool;
  try {
    arguments = call.request.arguments.parse();
  } catch (const std::invalid_argument& error) {
    throw ToolError(concat("failed to parse function arguments: ", error.what()), call_error::invalid_arguments);
  }
  if (call.direct()) tool.contract.undo_declared_form(arguments);
  if (check) tool.contract.check_arguments(arguments, call.direct(), keep_going);
  if (call.direct()) call.request.arguments = arguments;
  if (tool.redirect) call.redirected = tool.redirect(arguments);
}

/// Exact enough to compare with `large_tree_bytes`, and quick however long the text is.
std::size_t bytes_once_parsed(std::string_view json) {
  return json.size() + count_values(json.substr(0, large_tree_bytes)) * bytes_per_parsed_value;
}

ToolError too_many_results(std::size_t limit) {
  return ToolError(
      protocol::over_limit("the results on their way to the script", protocol::bytes_text(limit), "memory_bytes"),
      call_error::limit);
}

bool is_slow_to_judge(const Intent& intent) {
  std::size_t bytes = 0;
  for (const std::string& script : intent.commands) bytes += sizeof(std::string) + script.size();
  return bytes > large_script_bytes;
}

/// What a function or coroutine is given.
Json take_arguments(CallState& call) {
  const std::shared_ptr<Json> parsed = std::move(call.arguments);
  return call.tool->tool.takes_json_text ? Json(call.request.arguments.text()) : std::move(*parsed);
}

policy::Verdict verdict_on(const Policy& of_session, const RegisteredTool& tool, const Json& arguments,
                           const Intent& intent) {
  const Exemption exemption = tool.exemption ? tool.exemption(arguments, intent) : Exemption::none;
  if (exemption == Exemption::from_policy) return {};
  const std::optional<Policy> own = tool.own_policy(of_session);
  const Policy& policy = own ? *own : of_session;
  if (exemption == Exemption::from_default) return policy::judge({.rules = policy.rules}, tool.key, false, intent);
  return policy::judge(policy, tool.key, tool.tool.spec.require_approval, intent);
}

ResultCheck check_for(const ToolPointer& tool, ResultCheck of_session) {
  if (!tool || !tool->contract.has_result_schema()) return ResultCheck::off;
  return tool->tool.spec.result_check.value_or(of_session);
}

}  // namespace

Dispatcher::Dispatcher(const std::shared_ptr<HostCore>& host, std::string session_id, const SessionOptions& options)
    : strand_(host->runtime.get_executor()),
      host_(host),
      shared_(host->shared),
      runtime_(cells::Service::of(host->runtime).shared()),
      events_(*host, std::move(session_id), options.on_event),
      on_client_call_(options.on_client_call),
      policy_(std::make_shared<Policy>(policy::in_workspace(options.policy, options.workspace))),
      approvals_(options.approvals),
      check_arguments_(options.check_arguments),
      result_check_(options.check_results ? options.result_check : ResultCheck::off),
      limits_(options.cells.limits),
      checks_(std::bind_front(&Dispatcher::off_strand, this), limits_.cpu_time) {}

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
  const auto call = std::make_shared<Call>(std::move(request), std::move(tool), stop_.get_token());
  call->deliver = std::move(deliver);
  call->hooks = std::move(hooks);
  call->result_check = check_for(call->tool, result_check_);
  const std::optional<cells::CallOrigin> origin = runtime_->calls.find(call->request.call_id);
  call->account = origin ? origin->account : account_without_cell_;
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
  const bool needs_value =
      check || call->direct() || tool.tool.intent || (!call->is_client_owned() && !tool.tool.takes_json_text);
  const auto next = after_check(call, [this, call] { authorize(call); });
  if (!needs_value) {
    // There is nothing to do, but to keep the call's place among the others.
    checks_.run_in_order({.call = call, .work = [](const auto&) { return ToolResult(JsonText()); }, .then = next});
    return;
  }
  const std::string& text = call->request.arguments.text();
  const std::size_t values = count_values(text);
  if (*parsed_bytes_ + values * bytes_per_parsed_value > limits_.memory_bytes) {
    const std::string amount = protocol::bytes_text(limits_.memory_bytes);
    throw ToolError(protocol::over_limit("the arguments of running calls, once parsed,", amount, "memory_bytes"),
                    call_error::limit);
  }
  call->parsed_charge.emplace(parsed_bytes_, values * bytes_per_parsed_value);
  const Check::Cost cost = high_if(text.size() > large_argument_bytes || values > large_argument_values);
  call->arguments = share(nullptr, cost);
  const auto read = [call, check](const schema::KeepGoing& keep_going) {
    read_arguments(*call, check, keep_going);
    return ToolResult(JsonText());
  };
  checks_.run_in_order({call, cost, read, next, text.size() + values * bytes_per_parsed_value});
}

void Dispatcher::authorize(const CallPointer& call) {
  if (call->redirected) call->tool = std::move(call->redirected);
  const RegisteredTool& tool = *call->tool;
  if (tool.tool.intent && !tool.intent_blocks) call->intent = tool.tool.intent(*call->arguments);
  const auto verdict = std::make_shared<policy::Verdict>();
  const auto judge = [call, verdict, policy = policy_](const schema::KeepGoing&) {
    static const Json none;
    const Json& arguments = call->arguments ? *call->arguments : none;
    if (call->tool->intent_blocks) call->intent = call->tool->tool.intent(arguments);
    *verdict = verdict_on(*policy, *call->tool, arguments, call->intent);
    if (verdict->decision == Decision::ask)
      call->offered_rule = policy::rule_to_offer(*policy, call->tool->key, call->intent);
    return ToolResult(JsonText());
  };
  const auto next = after_check(call, [this, call, verdict] { follow(call, *verdict); });
  checks_.run_in_order({call, high_if(tool.intent_blocks || is_slow_to_judge(call->intent)), judge, next});
}

void Dispatcher::follow(const CallPointer& call, const policy::Verdict& verdict) {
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
  if (answer.remember && call->offered_rule) {
    const auto extended = std::make_shared<Policy>(*policy_);
    extended->rules.push_back(*call->offered_rule);
    policy_ = extended;
  }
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
  cell_queues_.enter(call->request.cell_id, limits_.running_calls, [this, call] {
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
  const auto run = [this, call, &function] {
    Json value = function(take_arguments(*call), context_of(call));
    if (call->result_check == ResultCheck::off && tree_bytes(value, large_tree_bytes) <= large_tree_bytes)
      return handler_result(*call, value, limits_, {});
    return checks_.run_here(*call,
                            [&](const auto& keep_going) { return handler_result(*call, value, limits_, keep_going); });
  };
  off_strand(run, [this, call](ToolResult result) { handler_returned(call, std::move(result)); });
}

void Dispatcher::start(const CallPointer& call, const CoroutineHandler& coroutine) {
  // The call keeps the tool alive, and with it whatever the coroutine has captured.
  auto done = [self = shared_from_this(), call](const std::exception_ptr& thrown, Json value) {
    if (thrown) {
      self->handler_returned(call, result_of([&]() -> ToolResult { std::rethrow_exception(thrown); }));
    } else {
      self->coroutine_returned(call, std::move(value));
    }
    self->work_done();
  };
  // Asio never completes an operation inside the call that starts it, so the count cannot come too late.
  asio::co_spawn(strand_, coroutine(take_arguments(*call), context_of(call)),
                 asio::bind_cancellation_slot(call->cancel_coroutine.slot(), std::move(done)));
  ++work_in_progress_;
}

void Dispatcher::start(const CallPointer& call, const ClientHandler& on_call) {
  shared_->awaiting_result.add(call->request.call_id, [self = shared_from_this(), call](ToolResult result) {
    asio::post(self->strand_,
               [self, call, result = std::move(result)]() mutable { self->client_answered(call, std::move(result)); });
  });
  if (call->tool->asks_person || call->hooks.held_for_pause) mark_waiting_for_person(call->request.call_id, true);
  call->arguments = nullptr;
  call->parsed_charge.reset();
  const ToolCall& request = call->request;
  on_call({request.call_id, request.session_id, request.cell_id, request.name, std::move(call->request.arguments),
           request.stop, request.context});
}

CallContext Dispatcher::context_of(const CallPointer& call) const {
  const auto reserve = [weak = std::weak_ptr(call), limit = limits_.memory_bytes](std::size_t bytes) {
    const CallPointer running = weak.lock();
    if (!running) return;
    running->result_charge.reset();
    if (bytes > 0 && *running->account->result_bytes + bytes > limit) throw too_many_results(limit);
    running->result_charge.emplace(running->account->result_bytes, bytes);
  };
  const ToolCall& request = call->request;
  return {request.session_id, request.cell_id, request.call_id, request.stop, *request.context, reserve};
}

void Dispatcher::coroutine_returned(const CallPointer& call, Json value) {
  std::size_t bytes = tree_bytes(value, limits_.memory_bytes);
  call->result_charge.emplace(value.is_string() ? call->account->result_bytes : call->account->parsed_bytes, bytes);
  if (call->tool->tool.returns_json_text && value.is_string()) bytes = bytes_once_parsed(value.get_ref<std::string&>());
  Check check{.call = call, .cost = high_if(bytes > large_tree_bytes), .tree_bytes = bytes};
  check.work = [this, call, shared = share(std::move(value), check.cost)](const schema::KeepGoing& keep_going) {
    return handler_result(*call, *shared, limits_, keep_going);
  };
  // The call counts as running until then, so no more than Limits::running_calls of a cell's results wait.
  check.then = [this, call](ToolResult result) { handler_returned(call, std::move(result)); };
  checks_.run(std::move(check));
}

void Dispatcher::client_answered(const CallPointer& call, ToolResult sent) {
  if (call->ended) return;
  const bool is_checked = call->result_check != ResultCheck::off && !sent.error;
  const std::size_t bytes = is_checked ? bytes_once_parsed(sent.value.text()) : 0;
  // A program would record the refusal, which depends on timing, as the call's result.
  if (bytes > large_tree_bytes && !call->hooks.client && *call->account->result_bytes > limits_.memory_bytes) {
    client_answered(call, too_many_results(limits_.memory_bytes));
    return;
  }
  call->result_charge.emplace(call->account->result_bytes, sent.value.text().size());
  Check check{.call = call, .cost = high_if(bytes > large_tree_bytes), .tree_bytes = bytes};
  check.work = [this, call, is_checked,
                shared = std::make_shared<ToolResult>(std::move(sent))](const auto& keep_going) {
    return is_checked ? client_result(*call, *shared, limits_, keep_going) : std::move(*shared);
  };
  check.then = [this, call](ToolResult result) {
    call->result_charge.reset();
    end(call, std::move(result));
  };
  checks_.run_in_order(std::move(check));
}

void Dispatcher::handler_returned(const CallPointer& call, ToolResult result) {
  call->parsed_charge.reset();
  call->result_charge.reset();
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

Dispatcher::Delivery Dispatcher::after_check(const CallPointer& call, std::function<void()> step) {
  return [this, call, step = std::move(step)](ToolResult outcome) {
    if (outcome.error) end(call, std::move(outcome));
    attempt(call, step);
  };
}

std::shared_ptr<Json> Dispatcher::share(Json value, Check::Cost cost) const {
  if (cost != Check::Cost::high) return std::make_shared<Json>(std::move(value));
  const auto destroy = [weak_host = host_, strand = strand_](Json* unused) {
    std::shared_ptr<Json> last(unused);
    if (!last->is_structured()) return;
    // Only the strand may hold the host for a moment: one of its other threads could end up destroying it.
    asio::post(strand, [weak_host, last = std::move(last)]() mutable {
      // If there is no thread for it, it is destroyed here.
      result_of([&] {
        if (const auto host = weak_host.lock()) host->threads.run([destroyed_there = std::move(last)] {});
        return ToolResult(JsonText());
      });
    });
  };
  return {new Json(std::move(value)), destroy};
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
