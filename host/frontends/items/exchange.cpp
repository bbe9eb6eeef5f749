#include "items/exchange.hpp"

#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"

namespace toolcell::responses {
namespace {

std::string call_id_in(const Json& item) {
  std::string call_id(text_field(item, "call_id"));
  if (call_id.empty())
    throw ItemError("bad_item", concat("a ", text_field(item, "type"), " needs `call_id`, a string"));
  return call_id;
}

std::size_t hash_of_call(const Json& call) {
  std::string text;
  for (const char* name : {"name", "arguments", "input", "action", "operation"})
    text += JsonText(field(call, name)).text();
  return std::hash<std::string>()(text);
}

}  // namespace

Session Exchange::attach(const Host& host, SessionOptions options) {
  const auto with_desk = [weak = weak_from_this()](const auto& use) {
    if (const std::shared_ptr<Exchange> self = weak.lock()) use(self->place_->desk);
  };
  options.on_client_call = [with_desk](const ToolCall& call) { with_desk([&](Desk& desk) { desk.hand_out(call); }); };
  options.on_event = [with_desk, watch = std::move(options.on_event)](const Event& event) {
    if (watch) watch(event);
    with_desk([&](Desk& desk) { desk.observe(event); });
  };
  const CellSettings settings = options.cells;
  const bool asks_for_approval = options.approvals == Approvals::ask;
  Session session = host.open_session(std::move(options));

  const auto from_desk = [this](Json item, bool needs_reply) {
    // While a script waits for the harness, the harness may be waiting for the output of a later call.
    if (needs_reply && item.contains("caller")) held_ = false;
    harness_is_needed_ = harness_is_needed_ || needs_reply;
    emit(std::move(item));
  };
  const auto& core = dispatch::SessionCore::of(session);
  place_ = std::make_unique<Workplace>(Workplace{core,
                                                 settings,
                                                 {options_.programmatic},
                                                 options_.container_shell,
                                                 Desk(*core, asks_for_approval, from_desk),
                                                 [this](Json item) { return emit(std::move(item)); }});
  return session;
}

void Exchange::take(std::vector<Json> items) {
  // A call that comes with its output has been run elsewhere.
  std::unordered_set<std::string> answered;
  for (const Json& item : items) {
    if (text_field(item, "type").ends_with("_output")) answered.emplace(text_field(item, "call_id"));
  }
  std::ranges::stable_partition(items, [](const Json& item) { return field(item, "type") == "toolcell_checkpoint"; });
  for (Json& item : items) {
    const std::string call_id(text_field(item, "call_id"));
    const std::string_view type = text_field(item, "type");
    try {
      if (answered.contains(call_id) && (is_call(type) || type == "program")) {
        calls_.emplace(call_id, hash_of_call(item));
        checkpoints_.erase(call_id);
      } else {
        take_one(std::move(item));
      }
    } catch (const ItemError& error) {
      emit(error_item(error, call_id));
    }
  }
  review_soon();
}

void Exchange::take_one(Json item) {
  const std::string_view type = text_field(item, "type");
  if (is_call(type)) {
    take_call(std::move(item));
  } else if (is_reply(type)) {
    take_reply(std::move(item));
  } else if (type == "toolcell_checkpoint") {
    take_checkpoint(std::move(item));
  } else if (type == "program") {
    take_program(item);
  } else if (type == "tool_search_output" || type == "additional_tools") {
    load_declared(place_->reach, field(item, "tools"));
  } else if (type == "mcp_approval_request") {
    calls_.emplace(text_field(item, "id"), 0);
  }
}

void Exchange::take_call(Json call) {
  // A program that runs here makes its own calls, whatever a service's run of it has made.
  if (programs_seen_.contains(std::string(text_field(field(call, "caller"), "caller_id"))) || !is_ours(*place_, call)) {
    calls_.emplace(text_field(call, "call_id"), 0);
    return;
  }
  // Some providers number their calls afresh in each response, so an id alone does not make a repeat.
  const std::string call_id = call_id_in(call);
  const std::size_t hash = hash_of_call(call);
  const auto [seen, is_new] = calls_.emplace(call_id, hash);
  if ((!is_new && seen->second == hash) || !unanswered_.insert(call_id).second) {
    throw ItemError("repeated_call", concat("the call ", call_id, " has been sent before, and is not run again"));
  }
  seen->second = hash;

  const auto answer = [self = shared_from_this(), call_id](Json output) {
    self->unanswered_.erase(call_id);
    self->emit(std::move(output));
  };
  const auto shared_call = std::make_shared<const Json>(std::move(call));
  const auto start = [this, shared_call, answer](std::function<void()> release) {
    run_call(*place_, *shared_call, [answer, release = std::move(release)](Json output) {
      answer(std::move(output));
      release();
    });
  };
  queue({order_of(*shared_call), start, [shared_call, answer] {
           answer(output_item(output_frame(*shared_call), ToolError("the call was cancelled", "cancelled")));
         }});
}

void Exchange::take_checkpoint(Json item) {
  const std::string call_id(text_field(item, "call_id"));
  try {
    verify_checkpoint(item);
  } catch (const ItemError& error) {
    faults_.emplace(call_id, error);
    faults_.emplace("", error);
    throw;
  }
  checkpoints_[call_id].push_back(std::move(item));
}

void Exchange::take_program(const Json& item) {
  const std::string call_id = call_id_in(item);
  std::vector<Json> checkpoints;
  if (auto given = checkpoints_.extract(call_id)) checkpoints = std::move(given.mapped());
  const bool is_hosted = !text_field(item, "fingerprint").empty() && !options_.run_hosted;
  if (is_hosted && checkpoints.empty() && !faults_.contains(call_id)) return;

  // Even if it is refused now, a program that has run before must never start afresh.
  if (!checkpoints.empty() || faults_.contains(call_id)) programs_seen_.insert(call_id);
  const auto own_fault = faults_.extract(call_id);
  const auto any_fault = faults_.extract("");
  if (own_fault || any_fault) {
    const ItemError& fault = (own_fault ? own_fault : any_fault).mapped();
    throw ItemError(fault.code(), concat("the program was not run, since ", fault.what()));
  }
  if (closed_) throw ItemError("session_closed", "the session is closed");
  if (!field(item, "code").is_string()) throw ItemError("bad_item", "a program needs `code`, a string");
  const auto earlier = programs_.find(call_id);
  const bool is_busy = earlier != programs_.end() && earlier->second->phase() != Program::Phase::paused;
  if (is_busy || (programs_seen_.contains(call_id) && checkpoints.empty())) {
    throw ItemError("repeated_call", concat("the program ", call_id, " has been sent before, and is not run again"));
  }

  const auto program = std::make_shared<Program>(*place_, call_id, item["code"], checkpoints,
                                                 [this, call_id] { program_changed(call_id); });
  // Another process may have taken the program further since it paused here.
  if (earlier != programs_.end()) std::shared_ptr(earlier->second)->abandon();
  programs_[call_id] = program;
  programs_by_mark_[program->mark()] = program;
  programs_seen_.insert(call_id);
  if (input_ended_) program->end_input();
  const auto cancel = [this, program, call_id] {
    if (!closed_) emit(program_output_item(call_id, "po_" + program->mark(), {.status = Status::terminated}));
    program->abandon();
  };
  queue({Order::follows, [program](const auto&) { program->start(); }, cancel});
}

void Exchange::program_changed(const std::string& call_id) {
  if (programs_.at(call_id)->phase() == Program::Phase::ended) {
    programs_.erase(call_id);
  } else {
    harness_is_needed_ = true;
  }
  review_soon();
}

void Exchange::take_reply(Json item) {
  Reply reply = read_reply(std::move(item));
  if (place_->desk.take(reply)) return;
  if (const auto entry = programs_by_mark_.find(Program::mark_in(reply.id)); entry != programs_by_mark_.end()) {
    if (const std::shared_ptr<Program> program = entry->second.lock()) program->take(std::move(reply));
    return;
  }
  if (calls_.contains(reply.id)) return;
  const bool was_ours = reply.id.find('_') != std::string::npos &&
                        cells::why_not_pending(sibling_id("call", reply.id)) == CallIdError::ended;
  if (was_ours) throw ItemError("call_ended", concat(reply.id, " has been answered already, or was cancelled"));
  throw ItemError("unknown_call", concat("nothing in this session has the id ", reply.id));
}

void Exchange::queue(Turn turn) {
  if (closed_) {
    turn.cancel();
  } else if (turn.order == Order::any) {
    turn.start([] {});
  } else {
    turns_.push_back(std::move(turn));
    start_turns();
  }
}

void Exchange::start_turns() {
  while (!held_ && !turns_.empty()) {
    const Turn turn = std::move(turns_.front());
    turns_.pop_front();
    held_ = turn.order == Order::holds;
    // Whatever releases a turn has just emitted its output, so a review is due.
    turn.start([this, number = ++holder_] { held_ = held_ && holder_ != number; });
  }
}

void Exchange::cancel_turns() {
  for (const Turn& turn : std::exchange(turns_, {})) turn.cancel();
}

void Exchange::interrupt() {
  cancel_turns();
  place_->core->interrupt();
}

void Exchange::end_input() {
  input_ended_ = true;
  place_->desk.end_input();
  for (const auto& [call_id, program] : programs_) program->end_input();
}

void Exchange::close(std::function<void()> done) {
  closed_ = true;
  cancel_turns();
  while (!programs_.empty()) std::shared_ptr(programs_.begin()->second)->abandon();
  place_->core->close([self = shared_from_this(), done = std::move(done)] {
    self->review();
    done();
  });
}

bool Exchange::emit(Json item) {
  review_soon();
  if (harness_has_failed_) return false;
  try {
    if (!options_.on_item || !options_.on_item(item)) kept_.push_back(std::move(item));
  } catch (const std::exception& error) {
    harness_has_failed_ = true;
    kept_.push_back(error_item({"session_closed", concat("on_item threw: ", error.what())}, ""));
  }
  return !harness_has_failed_;
}

void Exchange::collect(Collector collector) {
  collectors_.push_back(std::move(collector));
  review_soon();
}

void Exchange::review_soon() {
  if (std::exchange(review_is_due_, true)) return;
  boost::asio::post(place_->core->cells().get_executor(), [weak = weak_from_this()] {
    if (const std::shared_ptr<Exchange> self = weak.lock()) self->review();
  });
}

void Exchange::review() {
  review_is_due_ = false;
  if (harness_has_failed_ && !closed_) close([] {});
  start_turns();
  if (collectors_.empty()) {
    // What on_item has taken is no reason for a later run() to return early.
    harness_is_needed_ = harness_is_needed_ && !kept_.empty();
    return;
  }
  const bool is_busy = !unanswered_.empty() || std::ranges::any_of(programs_, [](const auto& entry) {
    return entry.second->phase() != Program::Phase::paused;
  });
  const bool is_needed = std::exchange(harness_is_needed_, false) && !input_ended_;
  if (is_busy && !is_needed) return;
  for (const Collector& collector : std::exchange(collectors_, {})) collector(std::exchange(kept_, {}));
}

}  // namespace toolcell::responses
