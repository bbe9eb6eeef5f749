#include "items/program_items.hpp"

#include <algorithm>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/overloaded.hpp"
#include "items/item_error.hpp"
#include "items/replies.hpp"
#include "items/shapes.hpp"

namespace toolcell::responses {
namespace {

ProgramMode read_mode(const Json& mode) {
  if (mode.is_null() || mode == "pausing") return ProgramMode::pausing;
  if (mode == "continuous") return ProgramMode::continuous;
  if (mode == "stepped") return ProgramMode::stepped;
  throw ItemError(item_error::bad_item, "a program's `mode` must be pausing, continuous or stepped");
}

std::optional<std::int64_t> whole_number_in(const Json& item, const char* name) {
  const Json& number = field(item, name);
  if (number.is_null()) return std::nullopt;
  if (number.is_number_integer() && number.get<std::int64_t>() >= 0) return number.get<std::int64_t>();
  throw ItemError(item_error::bad_item, concat('`', name, "` must be a whole number"));
}

ProgramStep read_step(Json item) {
  ProgramStep step{.timer = static_cast<std::uint64_t>(whole_number_in(item, "timer").value_or(0)),
                   .after = std::string(text_field(item, "after"))};
  if (const auto time = whole_number_in(item, "time")) step.time = ClockReading(std::chrono::milliseconds(*time));
  const bool has_reply = is_reply(text_field(field(item, "reply"), "type"));
  if (has_reply == (step.timer != 0))
    throw ItemError(item_error::bad_item, "a toolcell.step needs either `reply`, a reply item, or `timer`");
  if (!field(item, "after").is_null() && step.after.empty())
    throw ItemError(item_error::bad_item, "`after` must be a checksum");
  if (has_reply) fit_to_request(step.reply.emplace(read_reply(std::move(item["reply"]))));
  return step;
}

Json request_item_for(const ProgramRequest& request) {
  const std::string& id = request.call_id;
  const ToolSpec& spec = request.tool->spec;
  return std::visit(Overloaded{
                        [&](const ResultRequested& call) { return client_call_item(id, spec, call.arguments); },
                        [&](const ApprovalRequested& approval) {
                          return approval_item(id, approval, is_mcp_tool(*request.tool) ? &spec : nullptr);
                        },
                        [&](const QuestionsAsked& questions) { return questions_item(id, questions); },
                    },
                    request.body);
}

}  // namespace

void ProgramItems::take_program(const Json& item) {
  const std::string call_id = call_id_in(item);
  const bool is_resumed = checkpoints_.has_any(call_id);
  if (!text_field(item, "fingerprint").empty() && !parts_->options.run_hosted && !is_resumed) return;

  const bool is_repeat = !is_resumed && has_seen(call_id);
  // Even if it is refused now, a program that has run before must never start afresh.
  if (is_resumed) seen_.remember(call_id);
  const auto earlier = runs_.find(call_id);
  if (is_resumed && earlier != runs_.end()) earlier->second->has_checkpoints = true;
  std::vector<Checkpoint> checkpoints = checkpoints_.take(call_id);
  const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
  if (!handles || parts_->start_queue.is_closed()) throw ItemError(item_error::session_closed, "the session is closed");
  if (!field(item, "code").is_string()) throw ItemError(item_error::bad_item, "a program needs `code`, a string");
  const Json& acknowledge = field(item, "acknowledge");
  if (!acknowledge.is_null() && !acknowledge.is_boolean())
    throw ItemError(item_error::bad_item, "a program's `acknowledge` must be true or false");
  if (is_repeat || (earlier != runs_.end() && !earlier->second->program->is_paused())) {
    throw ItemError(item_error::repeated_call,
                    concat("the program ", call_id, " has been sent before, and is not run again"));
  }
  if (runs_.size() >= max_open_calls)
    throw ItemError(item_error::limit, concat("the session has ", max_open_calls, " programs, which is the limit"));

  const auto run = std::make_shared<Run>(Run{call_id, read_mode(field(item, "mode")), acknowledge == true, is_resumed});
  ProgramOptions options = options_for(*run);
  options.code = item["code"];
  options.checkpoints = std::move(checkpoints);
  options.context = context_in(item);
  run->program = std::make_unique<Program>(handles->session, std::move(options));
  // Another process may have taken the program further since it paused here.
  release(call_id);
  runs_[call_id] = runs_by_run_id_[run->program->run_id()] = run;
  seen_.remember(call_id);
  if (parts_->input_ended) run->program->end_replies();

  const auto start = [this, run](const auto&) {
    if (run->program) run->program->start(parts_->program_tools);
  };
  parts_->start_queue.add({Order::in_turn, start, [run] {
                             if (run->program) run->program->terminate();
                           }});
}

/// The hooks stop with the Program, which the run owns.
ProgramOptions ProgramItems::options_for(Run& run) {
  return {
      .id = run.call_id,
      .mode = run.mode,
      .store_checkpoint = std::bind_front(&ProgramItems::store, this, std::ref(run)),
      .on_cell_start = std::bind_front(&ScriptRequests::ignore_cell, script_requests_),
      .on_request = std::bind_front(&ProgramItems::send_request, this, std::ref(run)),
      .on_request_cancelled =
          [this, &run](const std::string& call_id) {
            // A pausing program's client learns what is still wanted from each `toolcell.paused`.
            if (run.mode != ProgramMode::pausing) parts_->outbox.send(cancelled_item(run.calls.at(call_id).request_id));
          },
      .on_call_event = std::bind_front(&ProgramItems::note_call_event, this, std::ref(run)),
      .on_pause = std::bind_front(&ProgramItems::send_pause, this, std::ref(run)),
      .on_refusal =
          [this, &run](const std::string& id, const ProgramError& error) {
            parts_->outbox.send(error_item(error.code(), error.what(), id.empty() ? run.call_id : id));
          },
      .on_end = std::bind_front(&ProgramItems::send_end, this, std::ref(run)),
  };
}

void ProgramItems::store(Run& run, Json checkpoint, CheckpointStored stored) {
  run.has_checkpoints = true;
  if (run.acknowledges) {
    run.unacknowledged = Unacknowledged{checkpoint["sequence"], std::move(stored)};
    parts_->outbox.send_request(std::move(checkpoint));
    if (parts_->input_ended) fail_unacknowledged(run);
  } else if (parts_->options.store_checkpoint) {
    parts_->options.store_checkpoint(std::move(checkpoint), std::move(stored));
  } else if (parts_->outbox.send(std::move(checkpoint))) {
    stored();
  } else {
    stored("the harness has failed to take an item");
  }
}

void ProgramItems::fail_unacknowledged(Run& run) {
  if (const auto waiting = std::exchange(run.unacknowledged, std::nullopt))
    waiting->stored("the client's input ended before it was acknowledged");
}

std::shared_ptr<ProgramItems::Run> ProgramItems::run_of(const Json& item) const {
  const std::string call_id = call_id_in(item);
  const auto run = runs_.find(call_id);
  if (run != runs_.end()) return run->second;
  throw ItemError(item_error::unknown_program,
                  concat("this session does not have the program ", call_id, "; send its checkpoints and the program"));
}

void ProgramItems::take_stored(const Json& item) {
  // A program may be released, or replaced by an error, while its checkpoint is being stored.
  if (const std::string call_id = call_id_in(item); !runs_.contains(call_id) && seen_.contains(call_id)) return;
  const std::shared_ptr<Run> run = run_of(item);
  if (!run->unacknowledged || run->unacknowledged->sequence != field(item, "sequence"))
    throw ItemError(item_error::bad_item, "the program has no unacknowledged checkpoint with that `sequence`");
  const CheckpointStored stored = std::move(run->unacknowledged->stored);
  run->unacknowledged.reset();
  const Json& error = field(item, "error");
  if (error.is_null() || error == false) {
    stored();
  } else {
    stored(plain_text(error));
  }
}

void ProgramItems::take_step(Json item) {
  const std::shared_ptr<Run> run = run_of(item);
  if (run->mode != ProgramMode::stepped) throw ItemError(item_error::bad_item, "the program's `mode` is not stepped");
  run->program->step(read_step(std::move(item)));
}

bool ProgramItems::take_reply(ClientReply& reply) {
  const std::string_view run_id = Program::run_id_in(reply.id);
  const auto run = runs_by_run_id_.find(run_id);
  if (run == runs_by_run_id_.end()) return ended_run_ids_.contains(run_id);
  fit_to_request(reply);
  run->second->program->reply(std::move(reply));
  return true;
}

void ProgramItems::send_request(Run& run, const ProgramRequest& request) {
  Json item = request_item_for(request);
  item["caller"] = caller_named(run.call_id);
  run.calls.at(request.call_id).request_id = request_id_of(item);
  // Not on an `mcp_approval_request`, which a client may pass on to the Responses API.
  if (item["type"] == "toolcell.request") item["call_id"] = request.call_id;
  parts_->outbox.send_request(std::move(item));
}

void ProgramItems::note_call_event(Run& run, const std::string& call_id, const Event& event) {
  Call& call = run.calls[call_id];
  if (const auto* started = std::get_if<CallStarted>(&event.body); started && run.mode != ProgramMode::stepped) {
    const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
    const std::shared_ptr<const Tool> tool = handles ? handles->session.find_tool(started->tool) : nullptr;
    if (tool && is_mcp_tool(*tool)) call = {.mcp_tool = tool, .mcp_arguments = started->arguments};
  }
  if (std::holds_alternative<ApprovalRequested>(event.body)) call.needed_approval = parts_->asks_for_approval;
  const auto* ended = std::get_if<CallEnded>(&event.body);
  if (ended == nullptr) return;

  const std::string code = ended->result.error ? ended->result.error->code() : "";
  if (call.mcp_tool && code != call_error::rejected && code != call_error::cancelled) {
    Json item = mcp_call_item(call_id, call.mcp_tool->spec, call.mcp_arguments, ended->result);
    if (call.needed_approval) item["approval_request_id"] = with_id_prefix("mcpr", call_id);
    item["caller"] = caller_named(run.call_id);
    parts_->outbox.send(std::move(item));
  }
  run.calls.erase(call_id);
}

void ProgramItems::send_pause(const Run& run, const ProgramPause& pause) {
  Json item = {{"type", "toolcell.paused"}, {"call_id", run.call_id}, {"waiting_for", Json::array()}};
  for (const std::string& call_id : pause.waiting_for) item["waiting_for"].push_back(run.calls.at(call_id).request_id);
  if (pause.timer) item["timer"] = {{"n", pause.timer->number}, {"due", pause.timer->due.time_since_epoch().count()}};
  if (run.mode == ProgramMode::stepped) item["checksum"] = pause.checksum;
  parts_->outbox.send_request(std::move(item));
}

void ProgramItems::send_end(const Run& run, const ProgramEnd& end) {
  const std::string call_id = run.call_id;
  // No tool starts before the first checkpoint, so a program that has none may be sent again.
  if (end.error && end.error->code() == program_error::limit && !run.has_checkpoints) seen_.forget(call_id);
  if (end.error) parts_->outbox.send(error_item(end.error->code(), end.error->what(), call_id));
  if (end.observation)
    parts_->outbox.send(program_output_item(call_id, concat("po_", run.program->run_id()), *end.observation));
  release(call_id);
}

bool ProgramItems::is_busy() const {
  return std::ranges::any_of(runs_, [](const auto& entry) { return !entry.second->program->is_paused(); });
}

bool ProgramItems::cancel(const std::string& id) {
  if (const auto run = runs_.find(id); run != runs_.end()) {
    run->second->program->terminate();
    return true;
  }
  const auto run = runs_by_run_id_.find(Program::run_id_in(id));
  if (run == runs_by_run_id_.end()) return false;
  run->second->program->cancel_call(id);
  return true;
}

void ProgramItems::terminate_unpaused() {
  for (const auto& [call_id, run] : std::map(runs_)) {
    if (run->program && !run->program->is_paused()) run->program->terminate();
  }
}

void ProgramItems::release(const std::string& call_id) {
  const auto entry = runs_.extract(call_id);
  if (entry.empty()) return;
  std::unique_ptr<Program>& program = entry.mapped()->program;
  ended_run_ids_.remember(program->run_id());
  runs_by_run_id_.erase(program->run_id());
  program.reset();
}

void ProgramItems::release_all() {
  while (!runs_.empty()) release(std::string(runs_.begin()->first));
}

void ProgramItems::end_input() {
  for (const auto& [call_id, run] : std::map(runs_)) {
    fail_unacknowledged(*run);
    if (run->program) run->program->end_replies();
  }
}

}  // namespace toolcell::responses
