#include "programs/machine.hpp"

#include <algorithm>
#include <utility>

#include "base/concat.hpp"

namespace toolcell::programs {
namespace {

template <class Element>
Element take_front(std::deque<Element>& queue) {
  Element front = std::move(queue.front());
  queue.pop_front();
  return front;
}

}  // namespace

Machine::Machine(std::string id, ProgramMode mode, Opening here, const std::vector<Json>& checkpoints)
    : mode_(mode),
      phase_(checkpoints.empty() ? Phase::running : Phase::replaying),
      opening_(std::move(here)),
      journal_(std::move(id)) {
  if (!checkpoints.empty()) {
    History history = journal_.resume(checkpoints);
    check_opening(history.opening, opening_);
    opening_ = std::move(history.opening);
    replay_ = Replay(std::move(history.calls));
    recorded_deliveries_ = std::move(history.deliveries);
    checkpoints_stored_ = journal_.checkpoints_made();
  }
  run_id_ = run_id_of(opening_);
}

void Machine::open(ClockReading now, std::vector<std::string> tools) {
  if (phase_ == Phase::running) {
    opening_.time = now;
    opening_.tools = std::move(tools);
    journal_.record(opening_);
  }
  clock_ = recorded_deliveries_.empty() ? opening_.time : recorded_deliveries_.back().time;
}

std::optional<std::uint64_t> Machine::call_made(const std::string& tool, std::string_view arguments,
                                                bool tool_exists) try {
  if (phase_ == Phase::ended) return std::nullopt;
  const RecordedCall call{tool, digest(arguments)};
  const bool is_recorded = replay_.repeats(call);
  const std::uint64_t number = replay_.calls_made();
  if (!is_recorded) journal_.record(number, call);
  if (replay_.stage_of(number) == Stage::ended) return std::nullopt;
  undispatched_.push_back({number, tool, tool_exists});
  return replay_.stage_of(number) == Stage::started ? std::nullopt : std::optional(number);
} catch (const ProgramError& error) {
  fail(error);
  return std::nullopt;
}

void Machine::script_idle(std::uint64_t deliveries_taken, std::optional<PendingTimer> earliest) {
  if (phase_ == Phase::replaying && !recorded_deliveries_.empty()) {
    for (Delivery& delivery : recorded_deliveries_) delivery.call_id = call_id_of(run_id_, delivery.number);
    deliveries_ = recorded_deliveries_.size();
    actions_.emplace_back(action::Deliver{std::exchange(recorded_deliveries_, {})});
  }
  if (deliveries_taken != deliveries_) return;
  idle_ = true;
  next_timer_ = earliest;
  if (phase_ == Phase::replaying) end_replay();
}

void Machine::end_replay() try {
  replay_.check_complete();
  // A server that is down just now must not turn into a failure that every later resume replays.
  for (const NewCall& call : undispatched_) {
    if (call.tool_exists || replay_.stage_of(call.number) == Stage::started) continue;
    throw ProgramError(program_error::missing_tool,
                       concat("call ", call.number, " is to ", call.tool, ", which is not available here"));
  }
  phase_ = Phase::running;
} catch (const ProgramError& error) {
  fail(error);
}

void Machine::script_ending() {
  if (phase_ == Phase::finishing || phase_ == Phase::ended) return;
  phase_ = Phase::ending;
  open_ = {};
}

void Machine::script_ended(bool terminated, std::string_view error) try {
  if (phase_ == Phase::ended) return;
  script_ending();
  if (!terminated) replay_.check_complete(error);
  phase_ = Phase::finishing;
} catch (const ProgramError& divergence) {
  fail(divergence);
}

void Machine::call_ready(std::uint64_t number) {
  OpenCalls::Call* call = open_.find(number);
  if (call == nullptr) return;
  call->started = true;
  journal_.record(number, Stage::started);
  hold(number, /*starts_tool=*/true);
}

void Machine::call_needs(std::uint64_t number, Need need) {
  OpenCalls::Call* call = open_.find(number);
  if (call == nullptr) return;
  if (need == Need::approval && replay_.stage_of(number) == Stage::approved) {
    actions_.emplace_back(action::Approve{number});
    return;
  }
  open_.set_state(*call, State::waiting);
  call->need = need;
  call->asked = false;
  if (mode_ != ProgramMode::continuous) return;
  if (call->started) {
    ask(number);
  } else {
    hold(number, /*starts_tool=*/false);
  }
}

void Machine::call_approved(std::uint64_t number) {
  OpenCalls::Call* call = open_.find(number);
  if (call == nullptr || call->state == State::running) return;
  journal_.record(number, Stage::approved);
  // Another approval's scope may cover a call that has a reply of its own.
  if (call->state == State::replied)
    std::erase_if(accepted_, [&](const auto& answer) { return answer.call == number; });
  open_.set_state(*call, State::running);
  phase_ = Phase::running;
}

void Machine::call_ended(std::uint64_t number, ToolResult result) {
  if (open_.find(number) == nullptr) return;
  results_.push_back({.number = number, .result = std::move(result)});
  phase_ = Phase::running;
}

void Machine::take(Input input) {
  if (phase_ == Phase::ended) return;
  const std::string id = input.reply && mode_ != ProgramMode::stepped ? input.reply->id : "";
  if (replay_.stage_of(call_number_in(id)) == Stage::ended) return;
  if (inputs_.size() == max_waiting_inputs) {
    const std::string message = concat("the program has ", max_waiting_inputs, " replies or steps that it has not yet ",
                                       "taken, which is the limit");
    actions_.emplace_back(action::Reject{id, {program_error::limit, message}});
  } else if (input.reply || mode_ == ProgramMode::stepped) {
    inputs_.push_back(std::move(input));
  }
}

void Machine::fail(const ProgramError& error) {
  if (std::exchange(phase_, Phase::ended) == Phase::ended) return;
  open_ = {};
  actions_.clear();
  actions_.emplace_back(action::Fail{error});
}

std::optional<Action> Machine::next_action(ClockReading now) {
  while (actions_.empty()) {
    if (!advance(now)) return std::nullopt;
  }
  return take_front(actions_);
}

std::optional<ClockReading> Machine::wake_time() const {
  const bool timers_run = phase_ == Phase::running && mode_ != ProgramMode::stepped && idle_ && !should_pause() &&
                          open_.count(State::answered) == 0 && !(is_storing() && journal_.is_full());
  return timers_run && next_timer_ ? std::optional(next_timer_->due) : std::nullopt;
}

bool Machine::should_pause() const {
  if (!idle_ || !open_.all_need_client()) return false;
  if (mode_ == ProgramMode::stepped) return true;
  // A timer that the script's own clock has passed goes before a pause, or a series of pauses would starve it.
  const bool timer_is_late = next_timer_ && next_timer_->due < clock_;
  return (mode_ == ProgramMode::pausing || input_ended_) && !open_.empty() && !timer_is_late;
}

bool Machine::store_all() {
  checkpoints_wanted_ = journal_.checkpoints_needed();
  return checkpoints_stored_ == checkpoints_wanted_;
}

bool Machine::advance(ClockReading now) {
  if (phase_ == Phase::ended) return false;
  if (phase_ == Phase::finishing && store_all()) {
    phase_ = Phase::ended;
    actions_.emplace_back(action::Finish{});
    return true;
  }
  if (!is_storing() && journal_.checkpoints_made() < checkpoints_wanted_) {
    actions_.emplace_back(action::Store{journal_.checkpoint().value_or(Json())});
    return true;
  }
  // While the store lags far behind, the script gets nothing more, so that the journal does not grow without bound.
  if (!is_live() || (is_storing() && journal_.is_full())) return false;

  if (!results_.empty()) {
    deliver(take_front(results_), now);
  } else if (!undispatched_.empty()) {
    dispatch(take_front(undispatched_));
  } else if (mode_ == ProgramMode::continuous && !inputs_.empty()) {
    accept_next_reply();
    answer_accepted();
  } else if (!held_.empty() && held_.front().checkpoints <= checkpoints_stored_) {
    release(take_front(held_));
  } else if (should_pause()) {
    return advance_pause(now);
  } else if (next_timer_ && wake_time().value_or(ClockReading::max()) <= now) {
    deliver({.number = next_timer_->number}, now);
  } else {
    return false;
  }
  return true;
}

void Machine::dispatch(const NewCall& call) {
  open_.add(call.number);
  if (replay_.stage_of(call.number) != Stage::started) {
    actions_.emplace_back(action::Dispatch{call.number});
    return;
  }
  call_ended(call.number, ToolError(concat(call.tool, " was started, but the program was cut off before its result ",
                                           "came. It may or may not have taken effect, and has not been run again"),
                                    call_error::outcome_unknown));
}

void Machine::hold(std::uint64_t number, bool starts_tool) {
  store_all();
  held_.push_back({number, starts_tool, checkpoints_wanted_});
}

void Machine::release(const HeldCall& held) {
  if (!held.starts_tool) {
    ask(held.number);
  } else if (open_.find(held.number) != nullptr) {
    actions_.emplace_back(action::Start{held.number});
  }
}

void Machine::ask(std::uint64_t number) {
  OpenCalls::Call* call = open_.find(number);
  if (call == nullptr || call->state != State::waiting || std::exchange(call->asked, true)) return;
  actions_.emplace_back(action::Ask{number});
}

void Machine::deliver(Delivery delivery, ClockReading now) {
  // A stepped program's clock has been set by its step.
  if (mode_ != ProgramMode::stepped) clock_ = std::max(clock_, now);
  delivery.time = clock_;
  delivery.call_id = call_id_of(run_id_, delivery.number);
  journal_.record(delivery);
  // Until the result of a started call is stored, a restart would turn it into `outcome_unknown`.
  const OpenCalls::Call* call = delivery.result ? open_.find(delivery.number) : nullptr;
  if (journal_.is_full() || (call != nullptr && call->started)) store_all();
  if (call != nullptr) open_.remove(delivery.number);
  ++deliveries_;
  idle_ = false;
  action::Deliver one;
  one.deliveries.push_back(std::move(delivery));
  actions_.emplace_back(std::move(one));
}

bool Machine::advance_pause(ClockReading now) {
  const bool is_stepped = mode_ == ProgramMode::stepped;
  if (!inputs_.empty() && !is_stepped) {
    accept_next_reply();
  } else if (!accepted_.empty() && (open_.count(State::waiting) == 0 || input_ended_)) {
    answer_accepted();
  } else if (phase_ == Phase::running) {
    if (!store_all()) return !is_storing();
    announce_pause();
  } else if (!inputs_.empty()) {
    take_step(take_front(inputs_), now);
  } else {
    return false;
  }
  return true;
}

void Machine::announce_pause() {
  phase_ = Phase::paused;
  action::Pause pause{{}, mode_ == ProgramMode::stepped ? next_timer_ : std::nullopt, journal_.last_checksum()};
  for (const auto& [number, call] : open_) {
    if (call.state != State::waiting) continue;
    pause.waiting_for.push_back(number);
    ask(number);
  }
  actions_.emplace_back(std::move(pause));
}

void Machine::take_step(Input step, ClockReading now) try {
  if (!step.after.empty() && step.after != journal_.last_checksum()) {
    throw ProgramError(program_error::stale_program,
                       concat("the step follows the checkpoint ", step.after, ", but the program's last here is ",
                              journal_.last_checksum(), "; send its checkpoints and the program again"));
  }
  if (step.reply) accept(std::move(*step.reply));
  phase_ = Phase::running;
  const bool fires_timer = accepted_.empty() && next_timer_ && next_timer_->number == step.timer;
  if (accepted_.empty() && !fires_timer) return;

  const ClockReading due = fires_timer ? next_timer_->due : clock_;
  clock_ = std::min(std::max({clock_, due, step.time.value_or(now)}), latest_time);
  if (fires_timer) deliver({.number = step.timer}, now);
  answer_accepted();
} catch (const ProgramError& error) {
  actions_.emplace_back(action::Reject{"", error});
}

void Machine::accept(Reply reply) {
  const std::uint64_t number = call_number_in(reply.id);
  if (run_id_in(reply.id) != run_id_ || number == 0 || number > replay_.calls_made()) {
    throw ProgramError(program_error::unknown_call,
                       concat("the program has made no call ", reply.id, "; is a checkpoint missing?"));
  }
  // A client that keeps no state sends the replies of earlier pauses again.
  OpenCalls::Call* call = open_.find(number);
  if (call == nullptr || call->need != reply.need) return;
  if (call->state == State::replied) {
    throw ProgramError(program_error::call_ended, concat(reply.id, " has been answered already"));
  }
  if (call->state != State::waiting) return;
  open_.set_state(*call, State::replied);
  accepted_.push_back({number, std::move(reply.content)});
}

void Machine::accept_next_reply() {
  Reply reply = take_front(inputs_).reply.value_or(Reply());
  const std::string id = reply.id;
  try {
    accept(std::move(reply));
  } catch (const ProgramError& error) {
    actions_.emplace_back(action::Reject{id, error});
  }
}

void Machine::answer_accepted() {
  for (action::Answer& answer : std::exchange(accepted_, {})) {
    phase_ = Phase::running;
    OpenCalls::Call* call = open_.find(answer.call);
    if (call == nullptr || call->state != State::replied) continue;
    open_.set_state(*call, State::answered);
    actions_.emplace_back(std::move(answer));
  }
}

}  // namespace toolcell::programs
