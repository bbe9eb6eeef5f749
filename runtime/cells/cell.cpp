#include "cells/cell.hpp"

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "base/tokens.hpp"
#include "base/utf8.hpp"
#include "cells/notes.hpp"
#include "cells/output_budget.hpp"
#include "cells/pacing.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

using Action = Lifecycle::Action;

/// With its marker, an error that is cut to this stays within 64 KiB.
constexpr std::size_t budgeted_error_tokens = 16'370;

/// A deadline is kept by a timer in the tool, and its answer takes a moment to arrive.
constexpr std::chrono::seconds deadline_grace{1};

/// A script that waits with little CPU time left is not looked at more often than this.
constexpr std::chrono::microseconds least_cpu_check_interval{20'000};

Status status_for(Cause cause) {
  if (cause == Cause::none) return Status::completed;
  return cause == Cause::terminated ? Status::terminated : Status::failed;
}

/// A script that was stopped at a limit of its process may have been between two writes that belong together.
bool keeps_its_writes(Cause cause) { return cause != Cause::cpu && cause != Cause::memory && cause != Cause::crashed; }

}  // namespace

Cell::Cell(std::shared_ptr<SessionShared> session, std::string id, bool budgeted, CellHooks hooks,
           CloseHandler on_close)
    : session_(std::move(session)),
      settings_(&session_->settings),
      id_(std::move(id)),
      budgeted_(budgeted),
      hooks_(std::move(hooks)),
      on_close_(std::move(on_close)),
      lifecycle_(started_, settings_->limits),
      alarm_(session_->runtime->strand, [this] { shared_from_this()->tick(); }),
      output_(budgeted ? Retention::with_budget(settings_->limits) : Retention::without_budget(settings_->limits)) {}

void Cell::start(std::string source, std::shared_ptr<const ToolDirectory> tools, std::optional<Steering> steering) {
  steered_ = steering.has_value();
  script_ = std::make_unique<ScriptHost>(
      *session_, ScriptHost::Owner{weak_from_this(), id_, hooks_, notifications_, open_account()}, std::move(source),
      std::move(tools), std::move(steering),
      [this](protocol::Event event) { shared_from_this()->handle(std::move(event)); });
  if (hooks_.on_start) hooks_.on_start(id_);
  in_budget_ = session_->runtime->memory->add(
      {.measure = [this] { return memory_bytes(); },
       .end = [this](std::string error) { shared_from_this()->stop(Cause::memory, std::move(error)); }});
  ++session_->running_cells;
}

std::shared_ptr<const CellAccount> Cell::open_account() {
  const auto charge = [weak = weak_from_this(), strand = session_->runtime->strand](std::chrono::microseconds time) {
    boost::asio::post(strand, [weak, time] {
      if (const auto self = weak.lock()) self->charge_cpu_time(time);
    });
  };
  return std::make_shared<const CellAccount>(CellAccount{.charge_cpu_time = charge});
}

void Cell::charge_cpu_time(std::chrono::microseconds time) {
  charged_cpu_time_ += time;
  check_cpu_time();
}

void Cell::check_cpu_time() {
  if (!script_) return;
  const std::chrono::microseconds left = bounded(settings_->limits.cpu_time) - usage().cpu_time;
  if (left.count() <= 0) {
    stop(Cause::cpu, cpu_failure(script_->process().profile()).error);
    return;
  }
  if (!cpu_alarm_) cpu_alarm_.emplace(session_->runtime->strand, [this] { shared_from_this()->check_cpu_time(); });
  cpu_alarm_->set(Clock::now() + std::max(left, least_cpu_check_interval));
}

std::size_t Cell::memory_bytes() { return cell_start_bytes + script_->memory_bytes() + output_.bytes(); }

void Cell::observe_first(Observer observer) {
  const auto asked = observer.options.yield_time.value_or(default_exec_yield_time);
  observe(std::move(observer), asked);
}

void Cell::observe_again(Observer observer) {
  abandon_if_cancelled();
  const auto asked = observer.options.yield_time.value_or(default_wait_yield_time);
  observe(std::move(observer), std::max(asked, wait_floor(silent_waits_, settings_->pacing)));
}

void Cell::observe(Observer observer, std::chrono::milliseconds yield_time) {
  const Action action = lifecycle_.observe(Clock::now(), paced_yield_time(yield_time, settings_->pacing));
  if (action == Action::refuse) {
    std::move(observer).answer({.status = Status::refused,
                                .cause = Cause::already_observed,
                                .cell_id = id_,
                                .error = concat("exec cell ", id_, " already has an active observer")});
    return;
  }
  observers_.push_back(std::move(observer));
  perform(action);
}

void Cell::abandon_if_cancelled() {
  // A termination is not cancelled, and answers whoever waits too.
  if (!lifecycle_.observed() || observers_.size() != 1 || !observers_.front().cancelled.stop_requested()) return;
  lifecycle_.abandon(Clock::now());
  alarm_.set(lifecycle_.deadline());
  std::move(std::exchange(observers_, {}).front())
      .answer({.status = Status::yielded, .cell_id = id_}, boost::asio::error::operation_aborted);
}

void Cell::yield_now() {
  abandon_if_cancelled();
  perform(lifecycle_.yield(Clock::now()));
}

void Cell::terminate(Observer terminator) {
  abandon_if_cancelled();
  observers_.push_back(std::move(terminator));
  discard();
}

void Cell::interrupt() { stop(Cause::terminated, ""); }

void Cell::discard() {
  interrupt();
  if (lifecycle_.phase() != Lifecycle::Phase::closed) close();
}

void Cell::deliver(std::uint64_t call, ToolResult result) {
  if (!script_) return;
  script_->deliver(call, std::move(result));
  follow_calls();
}

void Cell::deliver(Delivery delivery) {
  if (!script_) return;
  script_->deliver(std::move(delivery));
  follow_calls();
}

void Cell::set_waiting_for_person(std::uint64_t call, bool waiting) {
  if (!script_) return;
  script_->calls().set_waiting_for_person(call, waiting);
  follow_calls();
}

void Cell::set_deadline(std::uint64_t call, Time deadline) {
  if (!script_ || !settings_->pacing.hold_yield_for_deadline) return;
  script_->calls().set_deadline(call, deadline + deadline_grace);
  follow_calls();
}

void Cell::follow_calls() {
  const Time now = Clock::now();
  lifecycle_.set_paused(now, script_->calls().waits_for_person());
  lifecycle_.put_off_yield(now, script_->calls().sole_deadline());
  alarm_.set(lifecycle_.deadline());
}

void Cell::handle(protocol::Event event) {
  if (auto* output = std::get_if<protocol::Output>(&event)) add_output(std::move(*output));
  if (stopping_) return;
  std::visit(Overloaded{
                 [](protocol::Output&) {},
                 [](protocol::FatalError&) {},
                 [&](protocol::LoadingStripper&) { script_->process().load_stripper_in_template(); },
                 [&](protocol::Yield&) { yield_now(); },
                 [&](protocol::Finished& end) { finish(std::move(end), /*by_itself=*/true); },
                 [&](auto& request) {
                   script_->serve(std::move(request));
                   follow_calls();
                 },
             },
             event);
}

void Cell::add_output(protocol::Output output) {
  OutputItem item{output.kind, repair_utf8(std::move(output.content)),
                  output.kind == ItemKind::image ? output.detail : OutputItem().detail};
  script_->printed(item);
  if (hooks_.watch_output) hooks_.watch_output(id_, item);
  if (hooks_.on_output) {
    hooks_.on_output(id_, std::move(item));
  } else {
    output_.add(std::move(item));
  }
}

void Cell::stop(Cause cause, std::string error) {
  if (!script_) return;
  stopping_ = true;
  // Draining makes the process exit, and then its clock cannot be read.
  const auto used = static_cast<std::uint64_t>(script_->process().cpu_time().count());
  script_->process().channel().drain();
  finish({.cause = cause, .error = std::move(error), .cpu_microseconds = used}, /*by_itself=*/false);
}

void Cell::finish(protocol::Finished end, bool by_itself) {
  final_usage_ = usage();
  // The template's report of the fork may still be on its way when a short script has reported its own time.
  final_usage_.cpu_time =
      std::max(final_usage_.cpu_time, std::chrono::microseconds(end.cpu_microseconds) + charged_cpu_time_);
  session_->runtime->memory->remove(in_budget_);
  --session_->running_cells;
  cpu_alarm_.reset();
  const std::unique_ptr<ScriptHost> script = std::move(script_);
  // Where V8 turns a refused allocation into an exception, its text does not name the limit.
  if (end.cause == Cause::memory && by_itself) end.error = memory_failure(script->process().profile()).error;
  end.error = cut_middle(repair_utf8(std::move(end.error)), tokens_in(settings_->limits.output_bytes) / 2);

  result_ = {status_for(end.cause), end.cause, end.error,
             script->conclude(end, by_itself && keeps_its_writes(end.cause))};
  if (hooks_.on_end) hooks_.on_end({id_, result_.status, result_.cause, final_usage_, result_.error});
  abandon_if_cancelled();
  perform(lifecycle_.end(Clock::now()));
}

void Cell::tick() {
  abandon_if_cancelled();
  perform(lifecycle_.tick(Clock::now()));
}

void Cell::perform(Action action) {
  const Limits& limits = settings_->limits;
  switch (action) {
    case Action::yield:
      answer_observers();
      break;
    case Action::hand_over:
      close();
      break;
    case Action::time_out:
      stop(Cause::limit,
           protocol::over_limit("The script's wall time", protocol::time_text(limits.wall_time), "wall_time"));
      break;
    case Action::expire:
      stop(Cause::limit, protocol::over_limit("The time that nobody waited for the script",
                                              protocol::time_text(limits.unobserved_time), "unobserved_time"));
      close();
      break;
    case Action::none:
    case Action::refuse:
      break;
  }
  alarm_.set(lifecycle_.deadline());
}

void Cell::close() {
  lifecycle_.close();
  const std::string_view start = utf8_head(result_.error, 200);
  const std::string_view error = start.substr(0, start.find('\n'));
  on_close_(concat(to_string(result_.status), error.empty() ? "" : ": ", error));
  if (hooks_.on_close) hooks_.on_close(id_);
  answer_observers();
}

void Cell::answer_observers() {
  std::vector<Observer> observers = std::exchange(observers_, {});
  if (observers.empty()) return;
  Observation seen = collect(observers.back().options);
  if (observers.size() > 1) std::move(observers.front()).answer(seen);
  std::move(observers.back()).answer(std::move(seen));
}

Observation Cell::collect(const ObserveOptions& options) {
  std::optional<std::size_t> budget = options.max_output_tokens;
  if (budget || budgeted_)
    budget = std::min(budget.value_or(default_output_tokens), settings_->pacing.max_output_tokens);

  Observation seen{.status = Status::yielded,
                   .cell_id = id_,
                   .budgeted = budget.has_value(),
                   .notifications = std::exchange(notifications_, {}),
                   .usage = usage()};
  if (script_) {
    script_->notifications_collected();
    add_output_items(seen, budget);
    silent_waits_ = seen.items.empty() && seen.notifications.empty() ? silent_waits_ + 1 : 0;
  } else {
    add_result(seen, budget);
  }
  return seen;
}

void Cell::add_result(Observation& seen, std::optional<std::size_t> budget) {
  seen.status = result_.status;
  seen.cause = result_.cause;
  seen.error = budget ? cut_middle(result_.error, budgeted_error_tokens) : result_.error;
  seen.notes = std::move(result_.notes);
  const bool error_is_an_item = budget && seen.status == Status::failed;
  if (error_is_an_item) output_.add({.content = script_error_text(result_.error)});
  add_output_items(seen, budget);
  if (auto note = error_is_an_item ? note_on_lost_error(seen.error, seen.items) : std::nullopt) {
    seen.notes.insert(seen.notes.begin(), std::move(*note));
  }
}

void Cell::add_output_items(Observation& seen, std::optional<std::size_t> budget) {
  std::vector<HeldEntry> held = output_.take();
  if (budget && !steered_ && exceeds_budget(held, *budget))
    seen.notes.push_back(keep_cut_output(held, id_, session_->kept));
  seen.items = to_items(std::move(held), budget);
}

Usage Cell::usage() {
  return script_ ? Usage{since(started_), script_->process().cpu_time() + charged_cpu_time_, script_->calls().made()}
                 : final_usage_;
}

CellInfo Cell::info() {
  return {.cell_id = id_,
          .running = script_ != nullptr,
          .observed = lifecycle_.observed(),
          .pending_calls = script_ ? script_->calls().pending().size() : 0,
          .usage = usage()};
}

}  // namespace toolcell::cells
