#include "cells/script_host.hpp"

#include <stdexcept>

#include <nlohmann/json.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/script_name.hpp"
#include "base/utf8.hpp"
#include "cells/notes.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::cells {
namespace {

using protocol::Topic;
using protocol::Violation;

/// More would not fit in what a model is shown.
constexpr std::size_t most_result_notes = 4;
/// Enough to tell a call from its neighbours, and to read why it failed.
constexpr std::size_t kept_text_bytes = 1024;

protocol::ScriptLimits script_limits(const Limits& limits) {
  return {limits.value_bytes, limits.value_depth, limits.calls, limits.unanswered_bytes, limits.timers};
}

protocol::Start start_message(std::string source, const CellSettings& settings,
                              const std::optional<Steering>& steering) {
  protocol::Start start{.source = std::move(source),
                        .limits = script_limits(settings.limits),
                        .typescript = settings.typescript.value_or(TypeScript::off),
                        .print_last_expression = settings.print_last_expression};
  if (steering) {
    start.random_seed = steering->random_seed;
    start.exact_integers = steering->exact_integers;
    start.clock = steering->start_time.time_since_epoch().count();
  } else {
    fill_random(std::as_writable_bytes(std::span(start.random_seed)));
  }
  return start;
}

/// A call whose result is refused has taken effect all the same.
CallOutcome outcome_of(const ToolResult& result) {
  if (!result.error) return CallOutcome::succeeded;
  const std::string& code = result.error->code();
  if (code == call_error::invalid_result) return CallOutcome::invalid_result;
  const bool cut_off =
      code == call_error::cancelled || code == call_error::outcome_unknown || code.ends_with("timeout");
  return cut_off ? CallOutcome::unanswered : CallOutcome::failed;
}

std::string all_tools_json(const ToolDirectory& tools) {
  Json list = Json::array();
  for (ToolInfo& tool : tools.describe()) {
    Json& entry = list.emplace_back(Json::object());
    entry["name"] = script_name(tool.name);
    entry["description"] = std::move(tool.description);
    if (tool.signature) entry["signature"] = std::move(*tool.signature);
  }
  return JsonText(list).release();
}

}  // namespace

ScriptHost::ScriptHost(SessionShared& session, Owner owner, std::string source,
                       std::shared_ptr<const ToolDirectory> tools, std::optional<Steering> steering,
                       CellProcess::EventHandler on_event)
    : session_(&session),
      limits_(&session.settings.limits),
      owner_(std::move(owner)),
      source_(std::move(source)),
      tools_(tools ? std::move(tools) : tool_directory({})),
      steering_(std::move(steering)),
      calls_(*limits_),
      timer_alarm_(session.runtime->strand, [this] { fire_due_timers(); }),
      store_(session.store),
      process_(session.runtime->strand, *session.runtime->workers, session.profile(),
               start_message(source_, session.settings, steering_), std::move(on_event)) {
  if (steering_) turns_.push_back({.time = steering_->start_time});
}

std::size_t ScriptHost::memory_bytes() {
  return process_.memory_growth() + process_.channel().backlog() + calls_.unanswered_bytes() +
         *owner_.account->result_bytes + *owner_.account->parsed_bytes;
}

void ScriptHost::check_value(std::string_view json) const {
  if (!is_valid_utf8(json) || protocol::value_refusal("", json, script_limits(*limits_))) {
    throw Violation("a value that is malformed or over its limits");
  }
}

void ScriptHost::serve(protocol::Call call) {
  const std::string* name = tools_->find(call.tool);
  if (name == nullptr) throw Violation("a call to a tool that it was not given");
  check_value(call.arguments);
  const CallLedger::Pending& pending =
      calls_.open(call.call, {.call_id = new_call_id(),
                              .tool = std::move(call.tool),
                              .argument_bytes = call.arguments.size(),
                              .arguments = call.arguments.size() <= kept_text_bytes ? call.arguments : ""});
  if (!owner_.hooks.on_call) {
    deliver(call.call, ToolError("nothing is there to answer tool calls"));
    return;
  }
  session_->runtime->calls.add(pending.call_id, {owner_.cell, call.call, owner_.account});
  owner_.hooks.on_call({.call_id = pending.call_id,
                        .session_id = session_->id,
                        .cell_id = owner_.cell_id,
                        .name = *name,
                        .arguments = JsonText::adopt(std::move(call.arguments)),
                        .stop = pending.stop.get_token()});
}

std::optional<ToolError> ScriptHost::refusal_of(const ToolResult& result) {
  const std::string& json = (result.error ? result.error->details() : result.value).text();
  if (auto refusal = protocol::value_refusal("the tool's result", json, script_limits(*limits_))) {
    return ToolError(*refusal, call_error::limit);
  }
  // How far a script lags behind would differ in a replay.
  if (!steering_ && process_.channel().backlog() > limits_->memory_bytes) {
    const std::string amount = protocol::bytes_text(limits_->memory_bytes);
    return ToolError(protocol::over_limit("results that the script has not read yet", amount, "memory_bytes"),
                     call_error::limit);
  }
  return result.error;
}

KeptCall ScriptHost::append_result(std::string& frames, std::uint64_t call, ToolResult result, std::string call_id) {
  if (!result.note.empty() && result_notes_.size() < most_result_notes &&
      std::ranges::count(result_notes_, result.note) == 0)
    result_notes_.push_back(std::move(result.note));

  KeptCall kept{.outcome = outcome_of(result)};
  if (const std::optional<ToolError> error = refusal_of(result)) {
    const std::string message(utf8_head(error->what(), limits_->value_bytes));
    protocol::append_frame<protocol::Command>(
        frames, protocol::Reject{call, message, error->code(), std::move(call_id), error->details().text()});
    kept.error = utf8_head(message, kept_text_bytes);
    if (result.error) result.value = result.error->details();
    kept.value = std::move(result.value).release();
    return kept;
  }
  protocol::Command command =
      protocol::Resolve{call, result.value.empty() ? "null" : std::move(result.value).release(), result.mcp};
  protocol::append_frame(frames, command);
  // The frame is a copy, so keeping the text costs none.
  kept.value = std::move(std::get<protocol::Resolve>(command).json);
  return kept;
}

std::optional<CallLedger::Pending> ScriptHost::end_call(std::uint64_t call, KeptCall outcome) {
  std::optional<CallLedger::Pending> pending = calls_.close(call, outcome.outcome, outcome.error);
  if (!pending) return std::nullopt;
  outcome.tool = std::move(pending->tool);
  outcome.arguments = std::move(pending->arguments);
  running_commands_.call_ended(outcome);
  session_->kept.keep_call(owner_.cell_id, call, std::move(outcome));
  return pending;
}

void ScriptHost::deliver(std::uint64_t call, ToolResult result) {
  const auto pending = calls_.pending().find(call);
  if (steering_ || pending == calls_.pending().end()) return;
  std::string frame;
  KeptCall outcome = append_result(frame, call, std::move(result), pending->second.call_id);
  process_.channel().send(std::move(frame));
  end_call(call, std::move(outcome));
}

void ScriptHost::deliver(Delivery delivery) {
  if (!steering_) return;
  auto& [time, number, result, call_id] = delivery;
  std::string frames = protocol::to_frame<protocol::Command>(protocol::SetClock{time.time_since_epoch().count()});
  Turn& turn = turns_.emplace_back(Turn{time, number});
  if (result) {
    turn.call = append_result(frames, number, std::move(*result), std::move(call_id));
  } else {
    protocol::append_frame<protocol::Command>(frames, protocol::FireTimer{number});
  }
  ++deliveries_;
  if (turns_.size() == 1) begin_turn();
  process_.channel().send(std::move(frames));
}

/// A call or timer ends when the script takes its delivery, not when that is sent: a replay sends its deliveries before
/// the script has made the calls and timers that they answer.
void ScriptHost::begin_turn() {
  Turn& turn = turns_.front();
  if (!turn.call) {
    timers_.clear(turn.number);
  } else if (const auto pending = end_call(turn.number, std::move(*turn.call))) {
    session_->runtime->calls.take(pending->call_id);
  }
}

void ScriptHost::serve(protocol::Idle) {
  if (!steering_ || turns_.empty()) throw Violation("the end of a turn that it was not given");
  turns_.pop_front();
  if (!turns_.empty()) {
    begin_turn();
    return;
  }
  std::optional<PendingTimer> earliest;
  if (const std::optional<Time> due = timers_.next_due()) {
    earliest = {timers_.next(), steering_->start_time + std::chrono::floor<std::chrono::milliseconds>(*due - Time())};
  }
  if (steering_->on_idle) steering_->on_idle(deliveries_, earliest);
}

void ScriptHost::serve(const protocol::SetTimer& request) {
  if (timers_.size() >= limits_->timers) throw Violation("more timers than its limits allow");
  const auto delay = bounded(std::chrono::milliseconds(static_cast<std::int64_t>(request.delay_ms)));
  if (steering_) {
    if (turns_.empty()) throw Violation("a timer between its turns");
    // Here the queue counts from the start of the script's own clock.
    timers_.set(request.timer, Time(turns_.front().time - steering_->start_time) + delay);
    return;
  }
  timers_.set(request.timer, Clock::now() + delay);
  timer_alarm_.set(timers_.next_due());
}

void ScriptHost::serve(const protocol::ClearTimer& request) { timers_.clear(request.timer); }

void ScriptHost::fire_due_timers() {
  const Time now = Clock::now();
  // While the cell is not reading, its timers stay here, where they are counted, and do not pile up as frames.
  if (process_.channel().backlog() > 0) {
    timer_alarm_.set(now + std::chrono::milliseconds(2));
    return;
  }
  while (const std::optional<std::uint64_t> timer = timers_.take_due(now)) {
    process_.channel().send(protocol::to_frame<protocol::Command>(protocol::FireTimer{*timer}));
  }
  timer_alarm_.set(timers_.next_due());
}

void ScriptHost::serve(protocol::Question question) {
  if (steering_ && (question.topic == Topic::load || question.topic == Topic::store)) {
    throw Violation("a request for a store that it was not given");
  }
  // An honest cell reads each answer before it asks again.
  if (process_.channel().urgent_frame_is_queued()) throw Violation("a question before it had read the last answer");
  process_.channel().send_urgently(protocol::to_frame<protocol::Command>(answer(std::move(question))));
}

protocol::Answer ScriptHost::answer(protocol::Question question) {
  switch (question.topic) {
    case Topic::has_tool:
      if (tools_->find(question.key) != nullptr) return {.value = ""};
      missing_tool_ = utf8_head(question.key, 128);
      return {};
    case Topic::tool_names:
      return {.value = JsonText(Json(tools_->keys())).release()};
    case Topic::tool_descriptions:
      return {.value = all_tools_json(*tools_)};
    case Topic::load:
      return load(question.key);
    case Topic::store:
      check_value(question.value);
      return {.refusal = store_.write(std::move(question.key), std::move(question.value))};
    case Topic::notify:
      return notify(repair_utf8(std::move(question.value)));
  }
  return {};
}

protocol::Answer ScriptHost::load(const std::string& key) {
  if (const std::string* stored = store_.load(key)) return {.value = *stored};
  if (!KeptResults::is_key(key)) return {};
  // Unlike a stored value, a kept one is put together anew for each load.
  const std::chrono::microseconds before = thread_cpu_time();
  protocol::Answer answer;
  try {
    answer.value = session_->kept.load(key, limits_->value_bytes);
    if (!answer.value) missing_kept_key_ = utf8_head(key, 64);
  } catch (const std::length_error&) {
    answer.refusal = protocol::over_limit("the kept value", protocol::bytes_text(limits_->value_bytes), "value_bytes");
  }
  owner_.account->charge_cpu_time(thread_cpu_time() - before);
  return answer;
}

protocol::Answer ScriptHost::notify(std::string text) {
  const std::size_t bytes = notification_cost(text);
  bool accepted = notification_bytes_ + bytes <= limits_->notification_bytes;
  if (accepted && owner_.hooks.on_notification) {
    accepted = owner_.hooks.on_notification(owner_.cell_id, std::move(text));
  } else if (accepted) {
    notification_bytes_ += bytes;
    owner_.notifications.push_back(std::move(text));
  }
  printed_or_notified_ = printed_or_notified_ || accepted;
  if (accepted) return {};
  const std::string amount = protocol::bytes_text(limits_->notification_bytes);
  return {.refusal = protocol::over_limit("undelivered notifications", amount, "notification_bytes")};
}

void ScriptHost::printed(const OutputItem& item) {
  printed_or_notified_ = true;
  if (item.kind == ItemKind::text) running_commands_.printed(item.content);
}

void ScriptHost::cancel_pending_calls() {
  while (!calls_.pending().empty()) {
    auto [number, call] = *calls_.pending().begin();
    end_call(number, {.outcome = CallOutcome::cancelled});
    // If an answer has taken the call first, the harness already counts it as ended.
    if (!session_->runtime->calls.take(call.call_id)) continue;
    call.stop.request_stop();
    if (owner_.hooks.on_cancel) owner_.hooks.on_cancel(call.call_id);
  }
}

std::vector<std::string> ScriptHost::conclude(const protocol::Finished& end, bool commit) {
  cancel_pending_calls();
  const bool stored = store_.has_written();
  if (commit) store_.commit();
  if (stored && !commit) result_notes_.emplace_back("What the script passed to store() was not kept.");
  if (std::string note = running_commands_.note(); !note.empty()) result_notes_.push_back(std::move(note));
  if (owner_.hooks.closing_notes) {
    std::ranges::move(owner_.hooks.closing_notes(owner_.cell_id), std::back_inserter(result_notes_));
  }
  if (end.cause != Cause::syntax) session_->kept.keep_source(owner_.cell_id, source_.substr(0, examined_source_bytes));
  return notes_on({.end = end,
                   .cell_id = owner_.cell_id,
                   .source = source_,
                   .settings = session_->settings,
                   .calls = calls_.history(),
                   .tools = *tools_,
                   .kept = session_->kept,
                   .has_store = !steering_,
                   .missing_tool = missing_tool_,
                   .missing_kept_key = missing_kept_key_,
                   .printed_or_stored = printed_or_notified_ || stored,
                   .further_notes = result_notes_});
}

}  // namespace toolcell::cells
