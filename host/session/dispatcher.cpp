#include "session/dispatcher.hpp"

#include <algorithm>

#include <boost/asio/post.hpp>

#include "async/clock.hpp"
#include "base/concat.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "cells/service.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::dispatch {
namespace {

namespace asio = boost::asio;

/// Parsing more text than this would hold up the other sessions, even if it has few values.
constexpr std::size_t large_argument_bytes = 8 * mebibyte;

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
      permissions_(policy::in_workspace(options.policy, options.workspace)),
      approvals_(options.approvals),
      check_arguments_(options.check_arguments),
      result_check_(options.check_results ? options.result_check : ResultCheck::off),
      limits_(options.cells.limits),
      pool_(std::make_shared<PoolWork>(host)),
      checks_(*pool_, limits_.cpu_time),
      handlers_(*host, *pool_, checks_, limits_) {}

void Dispatcher::cell_started(const std::string& cell_id, Context context, CellStarted event) {
  const Context& kept = contexts_[cell_id] = std::move(context);
  events_.publish(cell_id, "", *kept, std::move(event));
}

void Dispatcher::cell_ended(const std::string& cell_id, CellEnded event) {
  permissions_.script_ended(cell_id);
  const auto context = contexts_.extract(cell_id);
  events_.publish(cell_id, "", *context.mapped(), std::move(event));
}

void Dispatcher::dispatch(ToolCall request, ToolPointer tool, Delivery deliver, CallHooks hooks) {
  const auto script = contexts_.find(request.cell_id);
  if (!request.context)
    request.context = script == contexts_.end() ? std::make_shared<RequestContext>() : script->second;
  const auto call = std::make_shared<CallState>(std::move(request), std::move(tool), stop_.get_token());
  // A program that a provider runs may have the same id as one of our cells, but never the same context.
  call->from_script = script != contexts_.end() && script->second == call->request.context;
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
  const bool is_large = text.size() > large_argument_bytes || values > large_tree_values;
  call->arguments = is_large ? pool_->share_large(nullptr) : std::make_shared<Json>();
  const auto read = [call, check](const schema::KeepGoing& keep_going) {
    read_arguments(*call, check, keep_going);
    return ToolResult(JsonText());
  };
  checks_.run_in_order({call, is_large, read, next, text.size() + values * bytes_per_parsed_value});
}

void Dispatcher::authorize(const CallPointer& call) {
  if (call->redirected) call->tool = std::move(call->redirected);
  const RegisteredTool& tool = *call->tool;
  if (tool.tool.intent && !tool.intent_blocks) call->intent = tool.tool.intent(*call->arguments);
  const auto verdict = std::make_shared<policy::Verdict>();
  const auto judge = [call, verdict, policy = permissions_.policy()](const schema::KeepGoing&) {
    *verdict = judge_call(*call, *policy);
    return ToolResult(JsonText());
  };
  const auto next = after_check(call, [this, call, verdict] { follow(call, *verdict); });
  checks_.run_in_order({call, is_slow_to_judge(*call), judge, next});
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
  if (permissions_.covers(*call)) {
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
  permissions_.remember(*call, answer);
  queue_for_tool(call);
  if (answer.scope != ApprovalScope::call) settle_covered_calls();
}

void Dispatcher::settle_covered_calls() {
  std::vector<CallPointer> covered;
  for (const auto& [id, call] : calls_) {
    // A call whose own answer is on its way keeps that answer.
    if (call->awaiting_approval && permissions_.covers(*call) && shared_->awaiting_approval.take(id))
      covered.push_back(call);
  }
  std::ranges::sort(covered, {}, &CallState::made_at);
  for (const CallPointer& call : covered) attempt(call, [&] { settle_approval(call, {.approved = true}); });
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

void Dispatcher::leave_queues(CallState& call) {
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

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): the analyser loses track of what a std::function owns.
void Dispatcher::start(const CallPointer& call, const auto& function_or_coroutine) {
  Delivery done = std::bind_front(&Dispatcher::handler_returned, shared_from_this(), call);
  handlers_.start(call, function_or_coroutine, std::move(done));
  call->in_handler = true;
  const std::optional<std::chrono::milliseconds> deadline = call->intent.answers_within;
  if (!deadline) return;
  if (const auto host = host_.lock()) host->runtime.set_deadline(call->request.call_id, *deadline);
}

void Dispatcher::start(const CallPointer& call, const ClientHandler& on_call) {
  if (call->tool->asks_person || call->hooks.held_for_pause) mark_waiting_for_person(call->request.call_id, true);
  Delivery done = [self = shared_from_this(), call](ToolResult result) {
    call->result_charge.reset();
    self->end(call, std::move(result));
  };
  handlers_.start(call, on_call, std::move(done));
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

void Dispatcher::start(const CallPointer& call) {
  if (call->hooks.client) {
    start(call, call->hooks.client);
  } else if (call->tool->goes_to_session_client()) {
    start(call, on_client_call_);
  } else {
    std::visit([&](const auto& handler) { start(call, handler); }, call->tool->tool.handler);
  }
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
  pool_->when_idle(std::move(done));
}

Delivery Dispatcher::after_check(const CallPointer& call, std::function<void()> step) {
  return [self = shared_from_this(), call, step = std::move(step)](ToolResult outcome) {
    if (outcome.error) self->end(call, std::move(outcome));
    self->attempt(call, step);
  };
}

void Dispatcher::attempt(const CallPointer& call, const std::function<void()>& step) {
  if (call->ended) return;
  ToolResult outcome = result_of([&] {
    step();
    return ToolResult(JsonText());
  });
  if (outcome.error) end(call, std::move(outcome));
}

void Dispatcher::mark_waiting_for_person(const std::string& call_id, bool waiting) const {
  if (const auto host = host_.lock()) host->runtime.set_waiting_for_person(call_id, waiting);
}

bool Dispatcher::publish(const CallState& call, Event::Body body) const {
  return events_.publish(call.request.cell_id, call.request.call_id, *call.request.context, std::move(body),
                         call.hooks.on_event);
}

void Dispatcher::publish_about(const std::string& call_id, Event::Body body) const {
  const auto call = calls_.find(call_id);
  if (call != calls_.end() && !publish(*call->second, std::move(body)))
    throw ToolError("an event handler of the harness threw");
}

}  // namespace toolcell::dispatch
