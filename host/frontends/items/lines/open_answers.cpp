#include "lines/open_answers.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>

#include <toolcell/item_errors.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/json_text_scan.hpp"
#include "base/overloaded.hpp"
#include "items/replies.hpp"
#include "items/shapes.hpp"
#include "lines/line_errors.hpp"
#include "lines/observation_json.hpp"
#include "policy/judge.hpp"

namespace toolcell::lines {
namespace {

namespace asio = boost::asio;

constexpr std::size_t most_open_requests = 16'384;

ToolError input_has_ended() {
  return ToolError("the client's input has ended, so it cannot answer", call_error::not_runnable);
}

/// Empty unless the call is a `wait` that can be read.
std::string cell_awaited_by(const ModelCall& call) try {
  if (call.name != "wait" || (!call.name_space.empty() && call.name_space != "functions")) return {};
  // A `wait` has three members, and no large tree may be built here.
  if (count_values(text_of(call.arguments)) > 1000) return {};
  return read_wait_input(call.arguments.is_string() ? parse_json(text_of(call.arguments)) : call.arguments).cell_id;
} catch (const std::invalid_argument&) {
  return {};
}

/// Adds the tool's name as it was declared. A script may still call a tool that has been removed since it started.
void add_declared_name(Json& line, const std::shared_ptr<const Tool>& tool, const std::string& name_in_scripts) {
  line["name"] = tool ? tool->spec.name : name_in_scripts;
  if (tool && !tool->spec.name_space.empty()) line["namespace"] = tool->spec.name_space;
}

}  // namespace

OpenAnswers::OpenAnswers(Host host, SessionOutput output, const SessionOptions& options)
    : host_(std::move(host)),
      output_(std::move(output)),
      asks_for_approval_(options.approvals == Approvals::ask),
      policy_(options.policy) {}

void OpenAnswers::start(const Json& id, AnswerRequest asked) {
  if (requests_.contains(id))
    throw ToolError(concat("the request ", id.dump(), " is still open"), line_error::repeated_request);
  if (requests_.size() >= most_open_requests)
    throw ToolError(concat("the session has ", most_open_requests, " open requests already"), call_error::limit);
  const auto request = std::make_shared<Request>();
  request->id = id;
  const auto self = shared_from_this();
  ModelCall& call = asked.call;
  request->awaited_cell = cell_awaited_by(call);
  call.on_call_start = [self, request](const std::string& call_id) { self->started(request, call_id); };
  call.on_cell_start = [self, request](const std::string& cell_id) {
    self->started(request, cell_id);
    self->output_.write(self->line_about("toolcell.started", cell_id, ""));
  };
  if (asked.stream) {
    call.on_output = [self, request](const OutputItem& item) {
      Json line = self->line_about("toolcell.output", request->cell_or_call_id, "");
      line["item"] = item_json(item);
      self->output_.write_unless_full(line);
    };
  }
  auto reply = [self, request, form = std::move(asked.form)](Answer answer) {
    self->answered(request, std::move(answer), form);
  };
  session_->async_answer(std::move(call), asio::bind_cancellation_slot(request->cancellation.slot(), std::move(reply)));
  requests_.emplace(id, request);
  ++unanswered_;
}

void OpenAnswers::cancel(const Json& id, bool terminate) {
  const auto found = requests_.find(id);
  if (found == requests_.end()) return;
  Request& request = *found->second;
  if (request.answered || (terminate && !request.awaited_cell.empty())) {
    session_->async_terminate(request.answered ? request.cell_or_call_id : request.awaited_cell, {},
                              [](boost::system::error_code, const Observation&) {});
  } else {
    request.cancellation.emit(asio::cancellation_type::terminal);
  }
}

void OpenAnswers::started(const RequestPointer& request, const std::string& cell_or_call_id) {
  request->cell_or_call_id = cell_or_call_id;
  by_cell_or_call_.emplace(cell_or_call_id, request);
}

void OpenAnswers::answered(const RequestPointer& request, Answer answer, const AnswerForm& form) {
  request->answered = true;
  request->yielded = answer.observation && answer.observation->status == Status::yielded;
  output_.reply(request->id, answered_line(std::move(answer), form), form.warnings);
  forget_if_over(*request);
  if (--unanswered_ > 0) return;
  for (const auto& callback : std::exchange(idle_waiters_, {})) callback();
}

void OpenAnswers::cell_or_call_ended(const std::string& cell_or_call_id, std::optional<Json> ended_line) {
  const auto entry = by_cell_or_call_.extract(cell_or_call_id);
  if (entry.empty()) return;
  Request& request = *entry.mapped();
  request.cell_or_call_id.clear();
  request.ended_line = std::move(ended_line);
  forget_if_over(request);
}

void OpenAnswers::forget_if_over(const Request& request) {
  // A cell may end after it has yielded and before that answer is delivered, so either can come last.
  if (!request.answered || !request.cell_or_call_id.empty()) return;
  if (request.yielded && request.ended_line) output_.write(*request.ended_line);
  requests_.erase(request.id);
}

void OpenAnswers::when_idle(std::function<void()> callback) {
  if (unanswered_ == 0) {
    callback();
  } else {
    idle_waiters_.push_back(std::move(callback));
  }
}

const Json& OpenAnswers::request_of(const std::string& cell_id, const std::string& call_id) const {
  static const Json none;
  const auto found = by_cell_or_call_.find(cell_id.empty() ? call_id : cell_id);
  return found == by_cell_or_call_.end() ? none : found->second->id;
}

Json OpenAnswers::line_about(std::string_view type, const std::string& cell_id, const std::string& call_id) const {
  Json line = {{"type", type}};
  const Json& request = request_of(cell_id, call_id);
  if (request.is_null()) return line;
  line["request"] = request;
  if (!cell_id.empty()) line["cell_id"] = cell_id;
  if (!call_id.empty()) line["call_id"] = call_id;
  return line;
}

void OpenAnswers::observe(const Event& event) {
  if (request_of(event.cell_id, event.call_id).is_null()) return;
  const Event::Body& body = event.body;
  if (const auto* request = std::get_if<ApprovalRequested>(&body)) {
    if (asks_for_approval_) ask_approval(event, *request);
  } else if (const auto* asked = std::get_if<QuestionsAsked>(&body)) {
    Json line = line_about("toolcell.request", event.cell_id, event.call_id);
    line.update(responses::questions_item(event.call_id, *asked));
    ask(event.call_id, {Question::Kind::answers, line["id"]}, line);
  } else if (std::holds_alternative<ApprovalAnswered>(body)) {
    withdraw(event);
  } else if (std::holds_alternative<CallEnded>(body)) {
    withdraw(event);
    if (event.cell_id.empty()) cell_or_call_ended(event.call_id, std::nullopt);
  } else if (const auto* end = std::get_if<CellEnded>(&body)) {
    Json line = line_about("toolcell.ended", event.cell_id, "");
    line.update({{"status", to_string(end->status)}, {"cause", to_string(end->cause)}});
    cell_or_call_ended(event.cell_id, std::move(line));
  }
}

void OpenAnswers::send_call(const ToolCall& call) {
  Json fields = line_about("toolcell.call", call.cell_id, call.call_id);
  add_declared_name(fields, session_->find_tool(call.name), call.name);
  LineText line(fields);
  line.add("arguments", call.arguments);
  ask(call.call_id, {Question::Kind::result, call.call_id}, std::move(line));
}

void OpenAnswers::ask_approval(const Event& event, const ApprovalRequested& request) {
  Json line = line_about("toolcell.request", event.cell_id, event.call_id);
  add_declared_name(line, session_->find_tool(request.tool), request.tool);
  line.update(responses::approval_item(event.call_id, request, nullptr));
  line["by_policy"] = is_asked_by_policy(request.tool);
  ask(event.call_id, {Question::Kind::approval, line["id"]}, line);
}

bool OpenAnswers::is_asked_by_policy(std::string_view name) const {
  const std::shared_ptr<const Tool> tool = session_->find_tool(name);
  if (!tool || !tool->spec.require_approval || tool->intent) return true;
  return policy::judge(policy_, name, /*require_approval=*/false, {}).decision != Decision::allow;
}

void OpenAnswers::ask(const std::string& call_id, Question question, LineText line) {
  if (input_ended_) {
    refuse(call_id, question.kind, input_has_ended());
    return;
  }
  questions_.insert_or_assign(call_id, std::move(question));
  output_.write(std::move(line));
}

void OpenAnswers::withdraw(const Event& event) {
  const auto entry = questions_.extract(event.call_id);
  if (entry.empty()) return;
  Json line = line_about("toolcell.cancelled", event.cell_id, event.call_id);
  line["id"] = entry.mapped().id;
  output_.write(line);
}

void OpenAnswers::refuse(const std::string& call_id, Question::Kind kind, ToolError error) const {
  if (kind == Question::Kind::approval) {
    host_.answer_approval(call_id, {.reason = error.what()});
  } else {
    host_.resume(call_id, std::move(error));
  }
}

bool OpenAnswers::take_reply(const Json& fields, JsonText& value) {
  const std::string_view type = text_field(fields, "type");
  const std::string_view id = text_field(fields, type == "toolcell.response" ? "id" : "call_id");
  if (!responses::is_reply(type) || id.find('_') == std::string_view::npos) return false;
  const std::string call_id = responses::with_id_prefix("call", id);
  const auto question = questions_.find(call_id);
  if (question == questions_.end() || question->second.id != id) return false;

  ClientReply reply = responses::read_reply(fields);
  responses::fit_to_request(reply);
  std::visit(Overloaded{
                 [&](ToolResult& result) {
                   if (!result.error && !value.empty()) result.value = std::move(value);
                   host_.resume(call_id, std::move(result));
                 },
                 [&](Approval& approval) { host_.answer_approval(call_id, std::move(approval)); },
                 [&](QuestionAnswers& answers) { host_.answer_questions(call_id, answers.by_question); },
                 [](ToolOutput&) {
                   throw ToolError("a toolcell.call is answered with `value` or `error`, not `output`",
                                   item_error::bad_item);
                 },
             },
             reply.content);
  questions_.erase(call_id);
  return true;
}

void OpenAnswers::fail_call(const std::string& call_id, ToolError error) {
  const auto found = questions_.find(call_id);
  if (found == questions_.end() || found->second.kind != Question::Kind::result) return;
  questions_.erase(found);
  host_.resume(call_id, std::move(error));
}

void OpenAnswers::end_input() {
  input_ended_ = true;
  for (const auto& [call_id, question] : std::exchange(questions_, {}))
    refuse(call_id, question.kind, input_has_ended());
}

}  // namespace toolcell::lines
