#include "items/program.hpp"

#include <charconv>

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"

namespace toolcell::responses {
namespace {

using std::chrono::milliseconds;

constexpr ObserveOptions to_the_end{.yield_time = forever};

ClockReading time_of_day() { return std::chrono::floor<milliseconds>(std::chrono::system_clock::now()); }

/// The number that ends the id of a program's call, or 0.
std::uint64_t number_in(std::string_view id) {
  const std::string digits(id.substr(id.rfind('_') + 1));
  std::uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

ItemError divergence(const std::string& how) {
  return {"diverged", concat("the program does not repeat what its checkpoints record: ", how)};
}

}  // namespace

template <class Function>
auto Program::while_alive(Function function) {
  return [weak = weak_from_this(), function]<class... Arguments>(Arguments&&... arguments) {
    const std::shared_ptr<Program> self = weak.lock();
    if (self && self->phase_ != Phase::ended) function(std::forward<Arguments>(arguments)...);
  };
}

Program::Program(Workplace& place, std::string call_id, std::string code, const std::vector<Json>& checkpoints,
                 std::function<void()> on_change)
    : place_(&place),
      call_id_(std::move(call_id)),
      code_(std::move(code)),
      on_change_(std::move(on_change)),
      journal_(call_id_),
      history_(journal_.resume(checkpoints)),
      phase_(checkpoints.empty() ? Phase::running : Phase::replaying),
      alarm_(place.core->cells().get_executor(), [this] { shared_from_this()->advance(); }) {
  Opening& opening = history_.opening;
  if (checkpoints.empty()) {
    const CellSettings& settings = place.settings;
    opening = {digest(code_), {}, {}, settings.time_zone, settings.locale, settings.lenient};
    fill_random(std::as_writable_bytes(std::span(opening.seed)));
  }
  check_opening();
  const auto& [a, b, c, d] = opening.seed;
  mark_ = digest(concat(a, ' ', b, ' ', c, ' ', d)).substr(0, 20);
}

void Program::check_opening() const {
  const Opening& opening = history_.opening;
  if (opening.code_digest != digest(code_)) {
    throw ItemError("changed_code", "the program's code has changed since its checkpoints were made");
  }
  const CellSettings& here = place_->settings;
  if (opening.time_zone != here.time_zone || opening.locale != here.locale || opening.lenient != here.lenient) {
    throw ItemError("changed_settings",
                    concat("the program must go on as it started: with the time zone ", opening.time_zone,
                           ", the locale ", opening.locale, " and lenient mode ", opening.lenient ? "on" : "off"));
  }
}

std::string Program::mark_in(std::string_view id) {
  id.remove_prefix(id.find('_') + 1);
  return std::string(id.substr(0, id.find('_')));
}

std::string Program::call_id_of(std::uint64_t number) const { return concat("call_", mark_, '_', number); }

Stage Program::recorded_stage(std::uint64_t number) const {
  return number <= history_.calls.size() ? history_.calls[number - 1].stage : Stage::made;
}

ClockReading Program::now() const {
  return ClockReading(std::chrono::floor<milliseconds>(Clock::now().time_since_epoch() + clock_offset_));
}

void Program::start() {
  if (phase_ == Phase::ended) return;
  tools_ = std::make_shared<const dispatch::ToolView>(place_->core->tools());
  Opening& opening = history_.opening;
  if (phase_ == Phase::running) {
    opening.time = time_of_day();
    opening.tools = place_->reach.keys(*tools_);
    journal_.record(opening);
  }
  clock_ = history_.deliveries.empty() ? opening.time : history_.deliveries.back().time;
  // The script's clock never goes back, though this machine's may be set back or lag behind the last one's.
  clock_offset_ = std::max(time_of_day(), clock_).time_since_epoch() - Clock::now().time_since_epoch();
  place_->core->cells().async_exec(request(),
                                   while_alive([this](auto, Observation seen) { observed(std::move(seen)); }));
}

CellRequest Program::request() {
  CellHooks hooks = place_->core->hooks_for(code_, tools_);
  hooks.on_start = [weak = weak_from_this(), core = std::weak_ptr(place_->core),
                    tell = hooks.on_start](const std::string& cell_id) {
    tell(cell_id);
    if (const auto self = weak.lock(); self && self->phase_ != Phase::ended) {
      self->cell_id_ = cell_id;
    } else if (const auto session = core.lock()) {
      session->cells().async_terminate(cell_id, {}, [](auto, const Observation&) {});
    }
  };
  hooks.on_call = while_alive([this](ToolCall call) { call_made(std::move(call)); });
  // A call is cancelled only as the script ends. Its result must not be recorded, or a resumed run would be given it.
  hooks.on_cancel = [forget = while_alive([this] { open_.clear(); }), cancel = hooks.on_cancel](const std::string& id) {
    forget();
    cancel(id);
  };
  const Opening& opening = history_.opening;
  const auto on_idle = [this](std::uint64_t taken, std::optional<PendingTimer> earliest) { idle(taken, earliest); };
  return {.source = std::move(code_),
          .tools = std::make_shared<ProgramTools>(opening.tools, tools_),
          .observe = to_the_end,
          .hooks = std::move(hooks),
          .steering = Steering{opening.seed, opening.time, while_alive(on_idle)}};
}

void Program::observed(Observation seen) {
  std::ranges::move(seen.items, std::back_inserter(output_));
  if (seen.status == Status::yielded) {
    place_->core->cells().async_wait(cell_id_, to_the_end,
                                     while_alive([this](auto, Observation next) { observed(std::move(next)); }));
    return;
  }
  cell_id_.clear();
  if (seen.status != Status::terminated && calls_made_ < history_.calls.size()) {
    fail(divergence(concat("it ended before call ", calls_made_ + 1, seen.error.empty() ? "" : ": ", seen.error)));
    return;
  }
  seen.items = std::move(output_);
  if (save()) place_->emit(program_output_item(call_id_, concat("po_", mark_), seen));
  abandon();
}

void Program::call_made(ToolCall call) {
  const std::uint64_t number = ++calls_made_;
  const RecordedCall made{call.name, digest(call.arguments.text())};
  if (number > history_.calls.size()) {
    journal_.record(number, made);
  } else if (const RecordedCall& recorded = history_.calls[number - 1]; recorded.tool != made.tool) {
    fail(divergence(concat("call ", number, " was to ", recorded.tool, ", and is now to ", made.tool)));
  } else if (recorded.arguments_digest != made.arguments_digest) {
    fail(divergence(concat("call ", number, ", to ", made.tool, ", has other arguments")));
  }
  if (phase_ == Phase::ended || recorded_stage(number) == Stage::ended) return;
  if (phase_ == Phase::replaying) {
    undispatched_.emplace(number, std::move(call));
  } else {
    dispatch(number, std::move(call));
  }
}

void Program::idle(std::uint64_t taken, std::optional<PendingTimer> earliest) {
  if (!history_.deliveries.empty()) {
    for (Delivery& delivery : history_.deliveries) delivery.call_id = call_id_of(delivery.number);
    deliveries_ = history_.deliveries.size();
    place_->core->cells().deliver(cell_id_, std::exchange(history_.deliveries, {}));
  }
  if (taken != deliveries_) return;
  idle_ = true;
  next_timer_ = earliest;
  if (phase_ == Phase::replaying) {
    if (calls_made_ < history_.calls.size()) {
      fail(divergence(concat("it does not make call ", calls_made_ + 1)));
      return;
    }
    // A server that is down just now must not turn into a failure that every later resume replays.
    for (const auto& [number, call] : undispatched_) {
      if (recorded_stage(number) == Stage::started || tools_->tool(call.name)) continue;
      fail(ItemError("missing_tool", concat("call ", number, " is to ", call.name, ", which is not available here")));
      return;
    }
    phase_ = Phase::running;
    for (auto& [number, call] : std::exchange(undispatched_, {})) dispatch(number, std::move(call));
  }
  advance();
}

void Program::dispatch(std::uint64_t number, ToolCall call) {
  if (recorded_stage(number) == Stage::started) {
    deliver(number,
            ToolError(concat(call.name, " was started, but the program was cut off before its result came. It may ",
                             "or may not have taken effect, and has not been run again"),
                      "outcome_unknown"));
    return;
  }
  dispatch::ToolPointer tool = tools_->tool(call.name);
  if (tool && !place_->reach.allows(*tool)) tool = nullptr;
  const bool runs_here = tool && !tool->goes_to_session_client() && !tool->asks_person;
  const auto before_start = [weak = weak_from_this(), number, runs_here] {
    const std::shared_ptr<Program> self = weak.lock();
    if (!self || self->phase_ == Phase::ended) throw ToolError("the program has ended", "cancelled");
    if (!runs_here) return;
    self->journal_.record(number, Stage::started);
    if (!self->save()) throw ToolError("the program's checkpoint could not be stored", "cancelled");
  };
  const auto ended = [this, number, runs_here](ToolResult result) {
    const auto entry = open_.extract(number);
    if (entry.empty()) return;
    if (entry.mapped().errand) --errands_;
    if (phase_ == Phase::paused) phase_ = Phase::running;
    deliver(number, std::move(result));
    if (runs_here) save();
  };
  open_.emplace(number, OpenCall{});
  place_->desk.expect(call.call_id, {call_id_of(number), caller_named(call_id_), tool,
                                     while_alive([this, number](Errand errand) { hold(number, std::move(errand)); })});
  place_->core->dispatcher().dispatch(std::move(call), std::move(tool), while_alive(ended), before_start);
}

void Program::hold(std::uint64_t number, Errand errand) {
  if (errand.kind == Errand::Kind::approval && recorded_stage(number) == Stage::approved) {
    place_->desk.settle(errand, {errand.id, Approval{.approved = true}});
    return;
  }
  place_->core->dispatcher().mark_waiting_for_person(errand.call_id, true);
  open_.at(number).errand = std::move(errand);
  ++errands_;
  // Later, since the dispatcher is in the middle of a step, and other calls may be about to follow this one.
  boost::asio::post(place_->core->cells().get_executor(), while_alive([this] { advance(); }));
}

void Program::deliver(std::uint64_t number, std::optional<ToolResult> result) {
  clock_ = now();
  std::vector<Delivery> one;
  one.push_back({clock_, number, std::move(result), call_id_of(number)});
  journal_.record(one.front());
  if (journal_.is_overdue()) save();
  ++deliveries_;
  idle_ = false;
  place_->core->cells().deliver(cell_id_, std::move(one));
}

void Program::advance() {
  if (phase_ != Phase::running || !idle_) return;
  // A timer that the script's own clock has passed goes before a pause, or a series of pauses would starve it.
  const bool timer_is_late = next_timer_ && next_timer_->due < clock_;
  if (errands_ > 0 && errands_ == open_.size() && !timer_is_late) {
    pause();
  } else if (next_timer_ && next_timer_->due <= now()) {
    deliver(next_timer_->number, std::nullopt);
  } else if (next_timer_) {
    alarm_.set(Time(next_timer_->due.time_since_epoch() - clock_offset_));
  }
}

void Program::pause() {
  phase_ = Phase::paused;
  for (Reply& early : std::exchange(replies_, {})) {
    const std::string id = early.id;
    try {
      accept(std::move(early));
    } catch (const ItemError& error) {
      place_->emit(error_item(error, id));
    }
  }
  if (go_on_if_replied() || !save()) return;
  Json awaited = Json::array();
  for (auto& [number, call] : open_) {
    if (call.replied || !call.errand) continue;
    awaited.push_back(call.errand->id);
    if (!call.errand->item.is_null()) place_->emit(std::exchange(call.errand->item, nullptr));
  }
  place_->emit({{"type", "toolcell.paused"}, {"call_id", call_id_}, {"waiting_for", std::move(awaited)}});
  on_change_();
}

void Program::take(Reply reply) {
  if (phase_ != Phase::paused) {
    replies_.push_back(std::move(reply));
    return;
  }
  accept(std::move(reply));
  go_on_if_replied();
}

void Program::accept(Reply reply) {
  const std::uint64_t number = number_in(reply.id);
  if (number == 0 || number > calls_made_) {
    throw ItemError("unknown_call", concat("the program has made no call ", reply.id, "; is a checkpoint missing?"));
  }
  // A client that keeps no state sends the replies of earlier pauses again.
  const auto entry = open_.find(number);
  if (entry == open_.end()) return;
  auto& [errand, replied] = entry->second;
  if (!errand || errand->id != reply.id) return;
  if (replied) throw ItemError("call_ended", concat(reply.id, " has been answered already"));
  errand->check(reply);
  replied = true;
  replies_.push_back(std::move(reply));
}

bool Program::go_on_if_replied() {
  if (replies_.empty() || (replies_.size() < errands_ && !input_ended_)) return false;
  phase_ = Phase::running;
  for (Reply& reply : std::exchange(replies_, {})) {
    const std::uint64_t number = number_in(reply.id);
    const auto call = open_.find(number);
    const std::optional<Errand> errand = call == open_.end() ? std::nullopt : std::exchange(call->second, {}).errand;
    if (!errand) continue;
    --errands_;
    const auto* approval = std::get_if<Approval>(&reply.content);
    if (approval != nullptr && approval->approved) journal_.record(number, Stage::approved);
    place_->desk.settle(*errand, std::move(reply));
  }
  // After the results, which the dispatcher has posted.
  boost::asio::post(place_->core->cells().get_executor(), while_alive([this] { advance(); }));
  return true;
}

void Program::end_input() {
  input_ended_ = true;
  if (phase_ == Phase::paused) go_on_if_replied();
}

bool Program::save() {
  std::optional<Json> checkpoint = journal_.checkpoint();
  return !checkpoint || place_->emit(std::move(*checkpoint));
}

void Program::fail(const ItemError& error) {
  place_->emit(error_item(error, call_id_));
  abandon();
}

void Program::abandon() {
  if (std::exchange(phase_, Phase::ended) == Phase::ended) return;
  if (!cell_id_.empty()) place_->core->cells().async_terminate(cell_id_, {}, [](auto, const Observation&) {});
  on_change_();
}

}  // namespace toolcell::responses
