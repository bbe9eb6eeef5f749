#include "mcp_server/script_session.hpp"

#include <algorithm>
#include <utility>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/random.hpp"

namespace toolcell::mcp_server {
namespace {

namespace asio = boost::asio;

constexpr std::size_t most_questions_at_once = 16;

/// Accepting the form is the approval, so it has a field only if there is a rule to offer.
Json approval_form(const ApprovalRequested& request, const std::string& text) {
  Json fields = Json::object();
  if (request.offered_rule) {
    fields["remember"] = {{"type", "boolean"},
                          {"title", "Do not ask again in this session"},
                          {"description", concat("Lets commands leave the sandbox if they start with the words ",
                                                 JsonText(Json(request.offered_rule->command)).text())},
                          {"default", false}};
  }
  return {{"message", text}, {"requestedSchema", {{"type", "object"}, {"properties", fields}}}};
}

Approval approval_in(const Json& answer) {
  if (answer.is_null()) return {.reason = "it needs approval, and this MCP client cannot ask its user"};
  if (text_field(answer, "action") == "cancel") return {.reason = "the user did not answer"};
  return {.approved = text_field(answer, "action") == "accept",
          .remember = field(field(answer, "content"), "remember") == true};
}

/// The cell that a `wait` is going to watch, or an empty id for any other call.
std::string cell_awaited_by(const Call& call) {
  const bool waits = call.name() == "wait" && field(call.arguments(), "terminate") != true;
  return waits ? std::string(text_field(call.arguments(), "cell_id")) : "";
}

/// A command that has a `session_id` outlives its script. So may one whose call was cancelled.
bool may_leave_a_command_running(const CallEnded& call) {
  if (call.tool != "exec_command") return false;
  if (call.result.error) return call.result.error->code() == call_error::cancelled;
  // In the result's strings, a quotation mark is escaped.
  return call.result.value.text().find(R"("session_id":)") != std::string::npos;
}

}  // namespace

/// One `exec` or `wait` that is under way.
struct ScriptSession::OpenCall {
  std::shared_ptr<Call> call;
  /// The cell that it watches, if any.
  std::string cell_id;
  asio::cancellation_signal cancel;
};

ScriptSession::ScriptSession(Host host, const SessionOptions& options, ApprovalText approval_text)
    : host_(std::move(host)),
      limits_(options.cells.limits),
      asks_(options.approvals == Approvals::ask),
      approval_text_(std::move(approval_text)) {}

std::shared_ptr<ScriptSession> ScriptSession::open(const Host& host, SessionOptions options,
                                                   ApprovalText approval_text) {
  std::shared_ptr<ScriptSession> self(new ScriptSession(host, options, std::move(approval_text)));
  options.on_event = [weak = std::weak_ptr(self)](const Event& event) {
    if (const auto alive = weak.lock()) alive->on_event(event);
  };
  options.on_notification = [weak = std::weak_ptr(self)](const std::string& cell_id, std::string text) {
    const auto alive = weak.lock();
    return alive && alive->notify(cell_id, std::move(text));
  };
  options.sandbox.on_status = [weak = std::weak_ptr(self)](const SandboxStatus& status) {
    if (const auto alive = weak.lock())
      alive->sandbox_backend_ = status.backend == SandboxBackend::landlock ? "landlock" : "bubblewrap";
  };
  self->session_ = std::make_unique<Session>(host.open_session(std::move(options)));
  return self;
}

void ScriptSession::answer(const std::shared_ptr<Call>& call, Done done) {
  const auto open = std::make_shared<OpenCall>();
  open->call = call;
  open->cell_id = cell_awaited_by(*call);
  call->on_cancel([weak = std::weak_ptr(open)] {
    if (const auto alive = weak.lock()) alive->cancel.emit(asio::cancellation_type::terminal);
  });
  watch_again(call, open->cell_id);

  ModelCall request = call->model_call();
  // The cell keeps this for longer than the call is open, but calls it only at its start.
  request.on_cell_start = [this, exec = open.get()](const std::string& cell_id) { watch_new_cell(*exec, cell_id); };
  auto finish = [self = shared_from_this(), open, done = std::move(done)](Answer answer) {
    self->answered(*open, answer);
    if (!open->call->is_cancelled()) done(answer);
  };
  session_->async_answer(std::move(request), asio::bind_cancellation_slot(open->cancel.slot(), std::move(finish)));
}

void ScriptSession::watch_new_cell(OpenCall& exec, const std::string& cell_id) {
  // Nothing tells us when a result that nobody collects expires, so its notifications stay until there are too many.
  if (cells_.size() >= limits_.live_cells)
    std::erase_if(cells_, [](const auto& each) { return each.second.ended && !each.second.watcher; });
  ++scripts_;
  exec.cell_id = cell_id;
  cells_[cell_id].watcher = exec.call;
}

void ScriptSession::watch_again(const std::shared_ptr<Call>& wait, const std::string& cell_id) {
  Cell* cell = find(cell_id);
  if (cell == nullptr) return;
  // A client that waits again will not come back to a call that it has left parked.
  if (cell->watcher && cell->watcher->is_parked()) cell->watcher->cancel();
  if (cell->watcher && cell->watcher->is_cancelled()) release(*cell);
  if (cell->watcher) return;
  cell->watcher = wait;
  send_notifications(*cell);
  ask_soon(cell_id);
}

void ScriptSession::close(std::function<void()> done) {
  session_->async_close([self = shared_from_this(), done = std::move(done)] { done(); });
}

void ScriptSession::relay(const std::set<std::string>& cell_ids, Call::Question question, const std::stop_token& stop) {
  question.key = random_hex(16);
  // A stop may be requested on any thread.
  const auto settle = [weak = weak_from_this(), executor = host_.get_executor(), cell_ids, key = question.key] {
    for (const std::string& cell_id : cell_ids) {
      asio::post(executor, [weak, cell_id, key] {
        if (const auto alive = weak.lock()) alive->settled(cell_id, key);
      });
    }
  };
  const auto on_stop = std::make_shared<std::stop_callback<std::function<void()>>>(stop, settle);
  question.on_answer = [on_stop, settle, pass_on = std::move(question.on_answer)](const Json& answer) {
    pass_on(answer);
    settle();
  };
  add_question(cell_ids, std::move(question));
}

bool ScriptSession::holds_nothing() const { return !holds_state_ && scripts_ <= 1 && session_->store_is_empty(); }

void ScriptSession::answered(const OpenCall& open, Answer& answer) {
  if (Cell* cell = find(open.cell_id); cell != nullptr && cell->watcher == open.call) release(*cell);
  if (answer.observation) hand_over(*answer.observation);
  forget_if_done(open.cell_id);
  holds_state_ = holds_state_ || (answer.observation && answer.observation->status == Status::yielded);
}

/// The next watcher is asked what this one did not answer.
void ScriptSession::release(Cell& cell) {
  cell.watcher = nullptr;
  cell.unasked.insert(cell.unasked.begin(), cell.asked.begin(), cell.asked.end());
  cell.asked.clear();
}

void ScriptSession::on_event(const Event& event) {
  if (const auto* end = std::get_if<CellEnded>(&event.body)) last_script_failed_ = end->status != Status::completed;
  const Event::Body& body = event.body;
  if (const auto* call = std::get_if<CallEnded>(&body))
    holds_state_ = holds_state_ || may_leave_a_command_running(*call);

  if (const auto* request = std::get_if<ApprovalRequested>(&body); request != nullptr && asks_) {
    const auto answer = [host = host_, call_id = event.call_id](const Json& given) {
      host.answer_approval(call_id, approval_in(given));
    };
    add_question({event.cell_id}, {event.call_id, approval_form(*request, approval_text_(*request)), answer});
  } else if (std::holds_alternative<ApprovalAnswered>(body)) {
    settled(event.cell_id, event.call_id);
  } else if (Cell* cell = find(event.cell_id); cell != nullptr && std::holds_alternative<CellEnded>(body)) {
    cell->ended = true;
    forget_if_done(event.cell_id);
  }
}

bool ScriptSession::notify(const std::string& cell_id, std::string text) {
  Cell& cell = cells_[cell_id];
  send_notifications(cell);
  if (cell.notification_bytes + notification_cost(text) > limits_.notification_bytes) return false;
  cell.notification_bytes += notification_cost(text);
  cell.notifications.push_back(std::move(text));
  send_notifications(cell);
  return true;
}

void ScriptSession::send_notifications(Cell& cell) {
  while (cell.watcher && !cell.notifications.empty() && cell.watcher->progress(cell.notifications.front())) {
    cell.notification_bytes -= notification_cost(cell.notifications.front());
    cell.notifications.pop_front();
  }
}

/// The client is about to get this result. The notifications that could not go as progress go with it.
void ScriptSession::hand_over(Observation& seen) {
  Cell* const cell = find(seen.cell_id);
  if (cell == nullptr || seen.status == Status::refused) return;
  std::ranges::move(std::exchange(cell->notifications, {}), std::back_inserter(seen.notifications));
  cell->notification_bytes = 0;
  cell->yielded = seen.status == Status::yielded;
  forget_if_done(seen.cell_id);
}

void ScriptSession::add_question(const std::set<std::string>& cell_ids, Call::Question question) {
  if (std::ranges::none_of(cell_ids, [this](const std::string& cell_id) { return cells_.contains(cell_id); })) {
    question.on_answer(nullptr);
    return;
  }
  const std::string key = question.key;
  questions_.emplace(key, std::move(question));
  for (const std::string& cell_id : cell_ids) {
    if (Cell* const cell = find(cell_id)) cell->unasked.push_back(key);
    ask_soon(cell_id);
  }
}

/// Waits for the handlers that are ready, so that calls which were made together are asked about together.
void ScriptSession::ask_soon(const std::string& cell_id) {
  asio::post(host_.get_executor(), [self = shared_from_this(), cell_id] { self->ask(cell_id); });
}

void ScriptSession::ask(const std::string& cell_id) {
  Cell* const cell = find(cell_id);
  if (cell == nullptr || !cell->watcher || cell->watcher->is_cancelled()) return;
  std::vector<Call::Question> questions;
  for (; !cell->unasked.empty() && cell->asked.size() < most_questions_at_once; cell->unasked.pop_front()) {
    const auto open = questions_.find(cell->unasked.front());
    if (open == questions_.end()) continue;
    cell->asked.push_back(open->first);
    questions.push_back(open->second);
  }
  if (questions.empty()) return;
  if (cell->watcher->is_out_of_rounds()) {
    // The model's `wait` is a new call, with rounds of its own.
    session_->yield_now(cell_id);
  } else {
    cell->watcher->ask(std::move(questions));
  }
}

/// The question has its answer, or needs none any more.
void ScriptSession::settled(const std::string& cell_id, const std::string& key) {
  questions_.erase(key);
  Cell* const cell = find(cell_id);
  if (cell == nullptr || std::erase(cell->asked, key) == 0) return;
  cell->watcher->withdraw(key);
  ask_soon(cell_id);
}

void ScriptSession::forget_if_done(const std::string& cell_id) {
  const Cell* const cell = find(cell_id);
  if (cell != nullptr && cell->ended && !cell->yielded && !cell->watcher && cell->notifications.empty())
    cells_.erase(cell_id);
}

ScriptSession::Cell* ScriptSession::find(const std::string& cell_id) {
  const auto found = cells_.find(cell_id);
  return found == cells_.end() ? nullptr : &found->second;
}

}  // namespace toolcell::mcp_server
