#include "session/program_driver.hpp"

#include <boost/asio/dispatch.hpp>

#include "async/diagnostics.hpp"
#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "base/random.hpp"
#include "cells/death_report.hpp"
#include "cells/memory_budget.hpp"
#include "session/person_tools.hpp"
#include "session/program_tools.hpp"

namespace toolcell::dispatch {
namespace {

namespace action = programs::action;

constexpr ObserveOptions to_the_end{.yield_time = forever};

ClockReading time_of_day() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

programs::Opening new_opening(const std::string& code, const CellSettings& settings) {
  programs::Opening opening{programs::digest(code), {}, {}, settings.time_zone, settings.locale, settings.lenient};
  fill_random(std::as_writable_bytes(std::span(opening.seed)));
  return opening;
}

std::vector<Json> json_of(std::vector<Checkpoint> checkpoints) {
  std::vector<Json> json;
  json.reserve(checkpoints.size());
  for (Checkpoint& checkpoint : checkpoints) json.push_back(std::move(checkpoint).release());
  return json;
}

/// A resumed or stepped program that gets no cell fails with `limit`, so that the harness can retry it. Any other ends
/// with the reason, for the model to read, and so does a new stepped one whose source could never fit.
bool is_retried_without_cell(const ProgramOptions& options, const Limits& limits) {
  return !options.checkpoints.empty() ||
         (options.mode == ProgramMode::stepped && options.code.size() <= limits.source_bytes);
}

/// Passes on the store's first word about a checkpoint. A store that lets go of it without a word has failed.
class StoreOutcome {
 public:
  using Report = std::function<void(std::optional<std::string> failure)>;

  explicit StoreOutcome(Report report) : report_(std::move(report)) {}
  StoreOutcome(const StoreOutcome&) = delete;
  StoreOutcome& operator=(const StoreOutcome&) = delete;
  ~StoreOutcome() { report("the store dropped it without calling `stored`"); }

  void report(std::optional<std::string> failure) {
    if (!reported_.exchange(true)) report_(std::move(failure));
  }

 private:
  Report report_;
  std::atomic<bool> reported_ = false;
};

}  // namespace

template <class Function>
auto ProgramDriver::callback(Function function) {
  return [weak = weak_from_this(), function]<class... Arguments>(Arguments&&... arguments) {
    const std::shared_ptr<ProgramDriver> self = weak.lock();
    if (!self || self->ended_) return;
    function(std::forward<Arguments>(arguments)...);
    self->perform_actions();
  };
}

template <class Hook, class... Arguments>
bool ProgramDriver::call_hook(const Hook& hook, Arguments&&... arguments) const try {
  if (hook) hook(std::forward<Arguments>(arguments)...);
  return true;
} catch (...) {
  session_->diagnose(concat("a hook of the program ", options_.id, " threw: ", message_of(std::current_exception())));
  return false;
}

ProgramDriver::ProgramDriver(std::shared_ptr<SessionCore> session, ProgramOptions options)
    : session_(std::move(session)),
      options_(std::move(options)),
      retried_without_cell_(is_retried_without_cell(options_, session_->settings().limits)),
      machine_(options_.id, options_.mode, new_opening(options_.code, session_->settings()),
               json_of(std::move(options_.checkpoints))),
      alarm_(session_->cells().get_executor(), [this] { shared_from_this()->perform_actions(); }) {
  if (options_.context.caller_id.empty()) options_.context.caller_id = options_.id;
}

void ProgramDriver::apply(std::function<void(ProgramDriver&)> change) {
  if (session_->cells().is_in_fork()) return;
  boost::asio::dispatch(session_->cells().get_executor(), [self = shared_from_this(), change = std::move(change)] {
    if (self->ended_) return;
    change(*self);
    self->perform_actions();
  });
}

ClockReading ProgramDriver::now() const {
  return ClockReading(std::chrono::floor<std::chrono::milliseconds>(Clock::now().time_since_epoch() + clock_offset_));
}

// The cell.

void ProgramDriver::start(ProgramToolAccess access) {
  if (tools_) return;
  tools_ = std::make_shared<const ToolView>(session_->tools());
  access_ = std::move(access);
  std::set<ToolPointer> loaded;
  for (const std::string& name : access_.loaded) loaded.insert(tools_->named(name));
  std::vector<std::string> keys;
  for (const ToolPointer& tool : tools_->all()) {
    const ToolSpec& spec = tool->tool.spec;
    if (access_.allows(spec) && (!spec.defer_loading || loaded.contains(tool))) keys.push_back(tool->key);
  }
  machine_.open(time_of_day(), std::move(keys));
  // The script's clock goes on from its last reading, though this machine's clock may lag behind that.
  clock_offset_ = std::max(time_of_day(), machine_.clock()).time_since_epoch() - Clock::now().time_since_epoch();
  session_->cells().async_exec(cell_request(), callback([this](auto, Observation seen) { observed(std::move(seen)); }));
}

CellRequest ProgramDriver::cell_request() {
  const auto on_start = [weak = weak_from_this(), session = std::weak_ptr(session_)](const std::string& cell_id) {
    if (const auto self = weak.lock(); self && !self->ended_) {
      self->cell_id_ = cell_id;
      if (self->terminating_) self->terminate_cell();
      self->call_hook(self->options_.on_cell_start, cell_id);
    } else if (const auto core = session.lock()) {
      core->cells().async_terminate(cell_id, {}, [](auto, const Observation&) {});
    }
  };
  CellHooks hooks = session_->hooks_for(options_.code, tools_, options_.context, {.on_start = on_start});
  hooks.on_call = callback([this](ToolCall call) { call_made(std::move(call)); });
  // A cell cancels a call only as its script ends.
  hooks.on_cancel = [ending = callback([this] { machine_.script_ending(); }),
                     cancel = std::move(hooks.on_cancel)](const std::string& call_id) {
    ending();
    cancel(call_id);
  };
  const auto on_idle = [this](std::uint64_t taken, std::optional<PendingTimer> earliest) {
    machine_.script_idle(taken, earliest);
  };
  const programs::Opening& opening = machine_.opening();
  return {.source = std::move(options_.code),
          .tools = std::make_shared<ProgramTools>(opening.tools, tools_),
          .observe = to_the_end,
          .hooks = std::move(hooks),
          .steering = Steering{opening.seed, opening.time, callback(on_idle), opening.exact_integers}};
}

void ProgramDriver::observed(Observation seen) {
  // A termination is answered twice: to whoever asked for it, and to whoever was waiting.
  if (seen_.status != Status::yielded) return;
  std::ranges::move(seen.items, std::back_inserter(seen_.items));
  seen.items = std::move(seen_.items);
  seen_ = std::move(seen);
  if (seen_.status == Status::yielded) {
    session_->cells().async_wait(cell_id_, to_the_end,
                                 callback([this](auto, Observation next) { observed(std::move(next)); }));
    return;
  }
  cell_id_.clear();
  // A lack of room says nothing about the program, which can be resumed later.
  const bool got_no_cell = (seen_.status == Status::refused && seen_.cause == Cause::limit) ||
                           cells::is_fork_failure(seen_.cause, seen_.error);
  const bool is_over_budget = seen_.cause == Cause::memory && seen_.error.starts_with(cells::over_budget_words);
  if ((got_no_cell && retried_without_cell_) || is_over_budget) machine_.fail({program_error::limit, seen_.error});
  machine_.script_ended(seen_.status == Status::terminated, seen_.error);
}

void ProgramDriver::terminate_cell() {
  if (cell_id_.empty()) return;
  session_->cells().async_terminate(cell_id_, {},
                                    callback([this](auto, Observation seen) { observed(std::move(seen)); }));
}

void ProgramDriver::terminate() {
  if (std::exchange(terminating_, true)) return;
  machine_.script_ending();
  terminate_cell();
  if (tools_) return;
  // It has not started, and now never will.
  tools_ = std::make_shared<const ToolView>(session_->tools());
  observed({.status = Status::terminated, .cause = Cause::terminated});
}

void ProgramDriver::release() {
  ended_ = true;
  paused_ = false;
  terminate_cell();
}

// The calls.

void ProgramDriver::call_made(ToolCall call) {
  ToolPointer tool = tools_->tool(call.name);
  const std::optional<std::uint64_t> number = machine_.call_made(call.name, call.arguments.text(), tool != nullptr);
  if (tool && !access_.allows(tool->tool.spec)) tool = nullptr;
  if (number) calls_.emplace(*number, Call{call.call_id, std::move(tool), std::move(call)});
}

void ProgramDriver::perform(const action::Dispatch& dispatch) {
  const std::uint64_t number = dispatch.call;
  Call& call = calls_.at(number);
  CallHooks hooks{.on_event = callback([this, number](const Event& event) { call_event(number, event); })};
  if (call.tool && !call.tool->asks_person) {
    const bool goes_to_client = options_.mode == ProgramMode::stepped || call.tool->goes_to_session_client();
    hooks.held_for_pause = goes_to_client && options_.mode != ProgramMode::continuous;
    if (!hooks.held_for_pause) hooks.on_ready = callback([this, number] { machine_.call_ready(number); });
    if (goes_to_client) {
      hooks.client =
          callback([this, number](ToolCall made) { call_needs(number, ResultRequested{std::move(made.arguments)}); });
    }
  }
  const auto ended = [this, number](ToolResult result) {
    calls_.erase(number);
    machine_.call_ended(number, std::move(result));
  };
  session_->dispatcher().dispatch(std::move(call.made), call.tool, callback(ended), std::move(hooks));
}

void ProgramDriver::call_event(std::uint64_t number, const Event& event) {
  std::visit(Overloaded{
                 [&](const ApprovalRequested& request) {
                   // Otherwise the session, or one of its listeners, gives the answer.
                   if (session_->shared().awaiting_approval.find(event.call_id)) call_needs(number, request);
                 },
                 [&](const ApprovalAnswered& answered) {
                   if (answered.answer.approved) machine_.call_approved(number);
                   cancel_request(number);
                 },
                 [&](const QuestionsAsked& asked) { call_needs(number, asked); },
                 [&](const CallEnded&) { cancel_request(number); },
                 [](const auto&) {},
             },
             event.body);
  if (!ended_) call_hook(options_.on_call_event, call_id_of(number), event);
}

void ProgramDriver::call_needs(std::uint64_t number, decltype(ProgramRequest::body) request) {
  const bool is_approval = std::holds_alternative<ApprovalRequested>(request);
  calls_.at(number).request = std::move(request);
  machine_.call_needs(number, is_approval ? programs::Need::approval : programs::Need::result);
}

void ProgramDriver::cancel_request(std::uint64_t number) {
  if (std::exchange(calls_.at(number).awaits_reply, false))
    call_hook(options_.on_request_cancelled, call_id_of(number));
}

void ProgramDriver::cancel_call(const std::string& call_id) {
  const auto call = calls_.find(programs::call_number_in(call_id));
  if (call != calls_.end() && programs::run_id_in(call_id) == run_id()) session_->cancel_call(call->second.id);
}

void ProgramDriver::perform(const action::Start& start) { session_->dispatcher().start_held(calls_.at(start.call).id); }

void ProgramDriver::perform(const action::Ask& ask) {
  Call& call = calls_.at(ask.call);
  call.awaits_reply = true;
  ProgramRequest request{call_id_of(ask.call), {call.tool, &call.tool->tool}, std::exchange(call.request, {})};
  const std::string id = call.id;
  // Nobody would answer a request that the harness failed to take.
  if (!call_hook(options_.on_request, std::move(request))) session_->cancel_call(id);
}

void ProgramDriver::perform(action::Answer& answer) {
  Call& call = calls_.at(answer.call);
  call.awaits_reply = false;
  HostShared& host = session_->shared();
  const auto resume = [&](ToolResult result) {
    if (const auto go_on = host.awaiting_result.take(call.id)) (*go_on)(std::move(result));
  };
  std::visit(Overloaded{
                 [&](ToolResult& result) { resume(std::move(result)); },
                 [&](ToolOutput& output) { resume(output.to_result(call.tool->tool.spec)); },
                 [&](QuestionAnswers& answers) { resume(answers_result(answers.by_question)); },
                 [&](Approval& approval) {
                   if (const auto go_on = host.awaiting_approval.take(call.id)) (*go_on)(std::move(approval));
                 },
             },
             std::any_cast<decltype(ClientReply::content)&>(answer.content));
}

void ProgramDriver::perform(const action::Approve& approve) {
  const auto go_on = session_->shared().awaiting_approval.take(calls_.at(approve.call).id);
  if (go_on) (*go_on)({.approved = true});
}

// The other actions.

void ProgramDriver::perform_actions() {
  // An action may lead straight to a callback. What follows from that is performed by the loop that is running.
  if (std::exchange(performing_, true)) return;
  while (!ended_) {
    std::optional<programs::Action> next = machine_.next_action(now());
    paused_ = machine_.is_paused();
    if (!next) break;
    std::visit([this](auto& action) { perform(action); }, *next);
  }
  performing_ = false;
  if (const std::optional<ClockReading> wake = machine_.wake_time(); wake && !ended_)
    alarm_.set(Time(wake->time_since_epoch() - clock_offset_));
}

void ProgramDriver::perform(action::Store& store) {
  const std::uint64_t sequence = store.checkpoint["sequence"];
  const auto report = [weak = weak_from_this(), sequence](std::optional<std::string> failure) {
    const auto note = [sequence, failure = std::move(failure)](ProgramDriver& driver) {
      if (!failure) {
        driver.machine_.stored(sequence);
        return;
      }
      driver.machine_.fail({program_error::checkpoint_not_stored,
                            concat("checkpoint ", sequence, " of the program could not be stored: ", *failure)});
    };
    if (const auto self = weak.lock()) self->apply(note);
  };
  const CheckpointStored stored(std::bind_front(&StoreOutcome::report, std::make_shared<StoreOutcome>(report)));
  try {
    if (options_.store_checkpoint) {
      options_.store_checkpoint(std::move(store.checkpoint), stored);
    } else {
      stored();
    }
  } catch (...) {
    stored(message_of(std::current_exception()));
  }
}

void ProgramDriver::perform(action::Deliver& deliver) {
  session_->cells().deliver(cell_id_, std::move(deliver.deliveries));
}

void ProgramDriver::perform(const action::Pause& pause) {
  ProgramPause told{.timer = pause.timer, .checksum = pause.checksum};
  for (const std::uint64_t call : pause.waiting_for) told.waiting_for.push_back(call_id_of(call));
  call_hook(options_.on_pause, told);
}

void ProgramDriver::perform(const action::Reject& reject) { call_hook(options_.on_refusal, reject.id, reject.error); }

void ProgramDriver::perform(const action::Finish&) {
  release();
  call_hook(options_.on_end, ProgramEnd{.observation = std::move(seen_)});
}

void ProgramDriver::perform(const action::Fail& fail) {
  release();
  call_hook(options_.on_end, ProgramEnd{.error = fail.error});
}

}  // namespace toolcell::dispatch
