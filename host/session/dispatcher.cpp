#include "session/dispatcher.hpp"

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

ToolError cancellation() { return ToolError("the call was cancelled", "cancelled"); }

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

}  // namespace

struct Dispatcher::Call {
  Call(ToolCall made, ToolPointer callee, Delivery delivery, bool check_results, const std::stop_token& session_stop)
      : request(std::move(made)),
        tool(std::move(callee)),
        deliver(std::move(delivery)),
        checks_result(check_results && tool && tool->contract.has_result_schema()),
        follow_session(session_stop, [this] { stop.request_stop(); }) {
    request.stop = stop.get_token();
  }

  bool direct() const { return request.cell_id.empty(); }
  bool is_client_owned() const { return std::holds_alternative<ClientHandler>(tool->tool.handler); }
  CallContext context() const { return {request.session_id, request.cell_id, request.call_id, request.stop}; }

  /// May run on any thread, while nothing else uses the arguments.
  void read_arguments(bool check) {
    arguments = parse(request.arguments, "function arguments", "invalid_arguments");
    if (direct()) tool->contract.undo_declared_form(arguments);
    if (check) tool->contract.check_arguments(arguments, direct());
    if (direct()) request.arguments = arguments;
  }

  /// May run on any thread.
  ToolResult checked(const Json& value) const {
    if (checks_result) tool->contract.check_result(value);
    return value;
  }

  ToolCall request;
  ToolPointer tool;
  Delivery deliver;
  std::function<void()> before_start;
  bool checks_result;
  Time made_at = Clock::now();
  /// Null for a client-owned call that nothing here needs to look into.
  Json arguments;
  std::optional<Charge> parsed_charge;
  Intent intent;
  std::optional<PolicyRule> offered_rule;
  bool awaiting_approval = false;
  bool ended = false;
  std::stop_source stop;
  std::stop_callback<std::function<void()>> follow_session;
  asio::cancellation_signal cancel_coroutine;
};

Dispatcher::Dispatcher(const std::shared_ptr<HostCore>& host, std::string session_id, const SessionOptions& options)
    : strand_(host->runtime.get_executor()),
      host_(host),
      shared_(host->shared),
      session_id_(std::move(session_id)),
      on_client_call_(options.on_client_call),
      on_event_(options.on_event),
      policy_(policy::in_workspace(options.policy, options.workspace)),
      approvals_(options.approvals),
      check_arguments_(options.check_arguments),
      check_results_(options.check_results),
      running_calls_(options.cells.limits.running_calls),
      parsed_bytes_limit_(options.cells.limits.memory_bytes) {}

void Dispatcher::dispatch(ToolCall request, ToolPointer tool, Delivery deliver, std::function<void()> before_start) {
  const auto call = std::make_shared<Call>(std::move(request), std::move(tool), std::move(deliver), check_results_,
                                           stop_.get_token());
  call->before_start = std::move(before_start);
  const ToolCall& made = call->request;
  calls_.emplace(made.call_id, call);
  if (has_listeners()) emit(made.cell_id, made.call_id, CallStarted{made.name, made.arguments});
  attempt(call, [&] {
    if (stop_.stop_requested()) throw ToolError("the session is closed", "cancelled");
    if (!call->tool) throw ToolError(concat("there is no tool named `", made.name, '`'), "unknown_tool");
    if (call->direct() && !call->tool->tool.spec.callers.direct) {
      throw ToolError(concat("tool `", made.name, "` can only be called from a script"), "caller_not_allowed");
    }
    examine(call);
  });
}

void Dispatcher::examine(const CallPointer& call) {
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
                    "limit");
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
      admit(call);
      break;
    case Decision::ask:
      ask(call, verdict.reason);
      break;
    case Decision::deny:
      throw ToolError(concat(call->tool->key, " was not run: ", verdict.reason), "denied");
  }
}

void Dispatcher::ask(const CallPointer& call, const std::string& reason) {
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
  emit(request.cell_id, request.call_id,
       ApprovalRequested{call->tool->key, request.arguments, reason, call->intent, call->offered_rule});
  if (approvals_ == Approvals::allow) settle_approval(call, {.approved = true});
  if (approvals_ == Approvals::deny) settle_approval(call, {.reason = concat(reason, ", and nobody can be asked")});
}

void Dispatcher::settle_approval(const CallPointer& call, const Approval& answer) {
  call->awaiting_approval = false;
  mark_waiting_for_person(call->request.call_id, false);
  emit(call->request.cell_id, call->request.call_id, ApprovalAnswered{answer});
  if (!answer.approved) {
    throw ToolError(
        concat(call->tool->key, " was not run: ", answer.reason.empty() ? "rejected by user" : answer.reason),
        "rejected");
  }
  if (answer.remember && call->offered_rule) policy_.rules.push_back(*call->offered_rule);
  admit(call);
}

void Dispatcher::admit(const CallPointer& call) {
  if (call->is_client_owned()) {
    const auto& own_handler = std::get<ClientHandler>(call->tool->tool.handler);
    if (!own_handler && !on_client_call_) {
      throw ToolError(concat("tool `", call->tool->key, "` has no handler, and there is no client here to run it"),
                      "not_runnable");
    }
    if (call->before_start) call->before_start();
    start(call, own_handler ? own_handler : on_client_call_);
    return;
  }
  // Direct calls share the lane that has no cell id.
  lanes_[call->request.cell_id].queued.push_back(call);
  advance_lane(call->request.cell_id);
}

void Dispatcher::advance_lane(const std::string& cell_id) {
  Lane& lane = lanes_[cell_id];
  while (lane.running < running_calls_ && !lane.queued.empty()) {
    const CallPointer call = std::move(lane.queued.front());
    lane.queued.pop_front();
    attempt(call, [&] {
      if (call->before_start) call->before_start();
      std::visit([&](const auto& handler) { start(call, handler); }, call->tool->tool.handler);
      ++lane.running;
      const auto host = call->intent.answers_within ? host_.lock() : nullptr;
      if (host) host->runtime.set_deadline(call->request.call_id, *call->intent.answers_within);
    });
  }
  if (lane.running == 0) lanes_.erase(cell_id);
}

void Dispatcher::start(const CallPointer& call, const FunctionHandler& function) {
  off_strand([call, &function] { return call->checked(function(call->arguments, call->context())); },
             [this, call](ToolResult result) { handler_returned(call, std::move(result)); });
}

void Dispatcher::start(const CallPointer& call, const CoroutineHandler& coroutine) {
  // The call keeps the tool alive, and with it whatever the coroutine has captured.
  auto done = [self = shared_from_this(), call](const std::exception_ptr& thrown, const Json& value) {
    self->handler_returned(call, result_of([&] {
                             if (thrown) std::rethrow_exception(thrown);
                             return call->checked(value);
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
    if (call->checks_result && !result.error) {
      result = result_of([&] {
        call->tool->contract.check_result(parse(result.value, "the tool's result", "invalid_result"));
        return std::move(result);
      });
    }
    asio::post(self->strand_,
               [self, call, result = std::move(result)]() mutable { self->end(call, std::move(result)); });
  });
  if (call->tool->asks_person) mark_waiting_for_person(call->request.call_id, true);
  call->arguments = nullptr;
  call->parsed_charge.reset();
  const ToolCall& request = call->request;
  on_call({request.call_id, request.session_id, request.cell_id, request.name, std::move(call->request.arguments),
           request.stop});
}

void Dispatcher::handler_returned(const CallPointer& call, ToolResult result) {
  call->parsed_charge.reset();
  end(call, std::move(result));
  --lanes_[call->request.cell_id].running;
  advance_lane(call->request.cell_id);
}

void Dispatcher::end(const CallPointer& call, ToolResult result) {
  if (std::exchange(call->ended, true)) return;
  const ToolCall& request = call->request;
  if (call->tool && call->tool->tool.spec.returns_mcp_result) result.mcp = true;
  calls_.erase(request.call_id);
  shared_->awaiting_result.take(request.call_id);
  if (call->awaiting_approval) {
    shared_->awaiting_approval.take(request.call_id);
    emit(request.cell_id, request.call_id, ApprovalAnswered{{.reason = cancellation().what()}});
  }
  if (has_listeners()) emit(request.cell_id, request.call_id, CallEnded{request.name, result, since(call->made_at)});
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

void Dispatcher::attempt(const CallPointer& call, const std::function<void()>& step) {
  if (call->ended) return;
  ToolResult outcome = result_of([&] {
    step();
    return ToolResult(JsonText());
  });
  if (outcome.error) end(call, std::move(outcome));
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

bool Dispatcher::has_listeners() const { return on_event_ || !shared_->subscribers.snapshot()->empty(); }

void Dispatcher::emit(const std::string& cell_id, const std::string& call_id, Event::Body body) const {
  const Event event{session_id_, cell_id, call_id, std::move(body)};
  if (on_event_) on_event_(event);
  for (const auto subscribers = shared_->subscribers.snapshot(); const EventHandler& handler : *subscribers)
    handler(event);
}

}  // namespace toolcell::dispatch
