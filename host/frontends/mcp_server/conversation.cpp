#include "mcp_server/conversation.hpp"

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
using boost::system::error_code;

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

}  // namespace

/// One `exec` or `wait` that is under way.
struct Conversation::Watch {
  std::shared_ptr<Call> call;
  bool is_exec = false;
  std::string cell_id;
  asio::cancellation_signal cancel;
};

Conversation::Conversation(Host host, const SessionOptions& options, ApprovalText approval_text)
    : host_(std::move(host)),
      limits_(options.cells.limits),
      asks_(options.approvals == Approvals::ask),
      approval_text_(std::move(approval_text)) {}

std::shared_ptr<Conversation> Conversation::open(const Host& host, SessionOptions options, ApprovalText approval_text) {
  std::shared_ptr<Conversation> self(new Conversation(host, options, std::move(approval_text)));
  options.on_event = [weak = std::weak_ptr(self)](const Event& event) {
    if (const auto alive = weak.lock()) alive->on_event(event);
  };
  options.on_notification = [weak = std::weak_ptr(self)](const std::string& cell_id, std::string text) {
    const auto alive = weak.lock();
    return alive && alive->notify(cell_id, std::move(text));
  };
  self->session_ = std::make_unique<Session>(host.open_session(std::move(options)));
  return self;
}

auto Conversation::completion(const std::shared_ptr<Watch>& watch, Done done) {
  watch->call->on_cancel([weak = std::weak_ptr(watch)] {
    if (const auto alive = weak.lock()) alive->cancel.emit(asio::cancellation_type::terminal);
  });
  return asio::bind_cancellation_slot(watch->cancel.slot(), [self = shared_from_this(), watch, done = std::move(done)](
                                                                error_code cancelled, Observation seen) {
    self->observed(*watch, cancelled ? nullptr : &seen);
    if (!cancelled) done(seen);
  });
}

void Conversation::exec(const std::shared_ptr<Call>& call, std::string code, Done done) {
  const auto watch = std::make_shared<Watch>();
  watch->call = call;
  watch->is_exec = true;
  ++scripts_;
  starting_.push_back(watch);
  session_->async_exec(std::move(code), {}, completion(watch, std::move(done)));
}

void Conversation::wait(const std::shared_ptr<Call>& call, const std::string& cell_id, ObserveOptions options,
                        Done done) {
  if (Cell* cell = find(cell_id); cell != nullptr && cell->watcher) {
    // A client that waits again will not come back to a call that it has left parked.
    if (cell->watcher->is_parked()) cell->watcher->cancel();
    if (cell->watcher && cell->watcher->is_cancelled()) release(*cell);
  }
  const auto watch = std::make_shared<Watch>();
  watch->call = call;
  watch->cell_id = cell_id;
  session_->async_wait(cell_id, options, completion(watch, std::move(done)));
  if (Cell* cell = find(cell_id); cell != nullptr && !cell->watcher) {
    cell->watcher = call;
    send_notifications(*cell);
    ask_soon(cell_id);
  }
}

void Conversation::terminate(const std::string& cell_id, ObserveOptions options, Done done) {
  session_->async_terminate(cell_id, options,
                            [self = shared_from_this(), done = std::move(done)](error_code, Observation seen) {
                              self->hand_over_notifications(seen);
                              done(seen);
                            });
}

void Conversation::close(std::function<void()> done) {
  session_->async_close([self = shared_from_this(), done = std::move(done)] { done(); });
}

void Conversation::relay(const std::set<std::string>& cell_ids, Call::Question question, const std::stop_token& stop) {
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

bool Conversation::is_blank() {
  // The store can be large, so it is looked at only until something is found.
  holds_state_ = holds_state_ || scripts_ > 1 || session_->export_store().text() != "{}";
  return !holds_state_;
}

/// `seen` is null if the observation was cancelled.
void Conversation::observed(const Watch& watch, Observation* seen) {
  std::erase_if(starting_, [&](const auto& each) { return each.get() == &watch; });
  if (Cell* cell = find(watch.cell_id); cell != nullptr && cell->watcher == watch.call) release(*cell);
  if (seen != nullptr) hand_over_notifications(*seen);
  forget_if_done(watch.cell_id);

  if (seen != nullptr && seen->status != Status::yielded) return;
  if (watch.is_exec && watch.call->is_cancelled()) {
    terminate(watch.cell_id, {}, [](const Observation&) {});
  } else {
    holds_state_ = true;
  }
}

/// The next watcher is asked what this one did not answer.
void Conversation::release(Cell& cell) {
  cell.watcher = nullptr;
  cell.unasked.insert(cell.unasked.begin(), cell.asked.begin(), cell.asked.end());
  cell.asked.clear();
}

void Conversation::on_event(const Event& event) {
  const Event::Body& body = event.body;
  if (std::holds_alternative<CellStarted>(body)) cell_started(event.cell_id);
  // A command may outlive its cell.
  if (const auto* call = std::get_if<CallStarted>(&body)) holds_state_ = holds_state_ || call->tool == "exec_command";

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

void Conversation::cell_started(const std::string& cell_id) {
  // Nothing tells us when a result that nobody collects expires, so its notifications stay until there are too many.
  if (cells_.size() >= limits_.live_cells)
    std::erase_if(cells_, [](const auto& each) { return each.second.ended && !each.second.watcher; });
  starting_.front()->cell_id = cell_id;
  cells_[cell_id].watcher = starting_.front()->call;
  starting_.pop_front();
}

bool Conversation::notify(const std::string& cell_id, std::string text) {
  Cell& cell = cells_[cell_id];
  send_notifications(cell);
  if (cell.notification_bytes + notification_cost(text) > limits_.notification_bytes) return false;
  cell.notification_bytes += notification_cost(text);
  cell.notifications.push_back(std::move(text));
  send_notifications(cell);
  return true;
}

void Conversation::send_notifications(Cell& cell) {
  while (cell.watcher && !cell.notifications.empty() && cell.watcher->progress(cell.notifications.front())) {
    cell.notification_bytes -= notification_cost(cell.notifications.front());
    cell.notifications.pop_front();
  }
}

/// What could not go as progress goes with the result.
void Conversation::hand_over_notifications(Observation& seen) {
  Cell* const cell = find(seen.cell_id);
  if (cell == nullptr || seen.status == Status::refused) return;
  std::ranges::move(std::exchange(cell->notifications, {}), std::back_inserter(seen.notifications));
  cell->notification_bytes = 0;
  forget_if_done(seen.cell_id);
}

void Conversation::add_question(const std::set<std::string>& cell_ids, Call::Question question) {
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
void Conversation::ask_soon(const std::string& cell_id) {
  asio::post(host_.get_executor(), [self = shared_from_this(), cell_id] { self->ask(cell_id); });
}

void Conversation::ask(const std::string& cell_id) {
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
void Conversation::settled(const std::string& cell_id, const std::string& key) {
  questions_.erase(key);
  Cell* const cell = find(cell_id);
  if (cell == nullptr || std::erase(cell->asked, key) == 0) return;
  cell->watcher->withdraw(key);
  ask_soon(cell_id);
}

void Conversation::forget_if_done(const std::string& cell_id) {
  const Cell* const cell = find(cell_id);
  if (cell != nullptr && cell->ended && !cell->watcher && cell->notifications.empty()) cells_.erase(cell_id);
}

Conversation::Cell* Conversation::find(const std::string& cell_id) {
  const auto found = cells_.find(cell_id);
  return found == cells_.end() ? nullptr : &found->second;
}

}  // namespace toolcell::mcp_server
