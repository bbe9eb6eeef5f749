#include "mcp_server/call.hpp"

#include <algorithm>
#include <utility>

#include <toolcell/limits.hpp>

#include "base/json_fields.hpp"
#include "mcp_wire/messages.hpp"
#include "mcp_wire/protocol.hpp"

namespace toolcell::mcp_server {
namespace {

constexpr const char* elicitation_method = "elicitation/create";
constexpr std::size_t most_backlog_for_progress = mebibyte;
/// The official TypeScript client fails a call after ten.
constexpr std::size_t most_rounds = 8;

bool is_answer(const Json& answer) {
  const std::string_view action = text_field(answer, "action");
  return action == "accept" || action == "decline" || action == "cancel";
}

}  // namespace

bool Request::is_modern() const { return version == mcp::modern_version; }

void Request::respond(Json result) const {
  if (is_modern()) {
    result.emplace("resultType", "complete");
    result["_meta"][mcp::meta_key::server_info] = mcp::implementation();
  }
  reply->finish(mcp::result_message(id, std::move(result)));
}

Call::Call(HandleTable<Call>& waiting, ModelCall model_call) : waiting_(&waiting), model_call_(std::move(model_call)) {}

bool Call::is_out_of_rounds() const { return rounds_ >= most_rounds && !is_parked(); }

void Call::forbid_rounds() {
  if (request_ && request_->is_modern() && request_->elicits) rounds_ = most_rounds;
}

bool Call::progress(std::string_view message) {
  if (!request_ || request_->progress_token.is_null()) return false;
  Reply& reply = *request_->reply;
  if (!reply.can_send() || reply.backlog() > most_backlog_for_progress) return false;
  reply.send(mcp::notification_message(
      "notifications/progress",
      {{"progressToken", request_->progress_token}, {"progress", ++progress_}, {"message", message}}));
  return true;
}

void Call::ask(std::vector<Question> questions) {
  std::ranges::move(questions, std::back_inserter(questions_));
  proceed();
}

void Call::withdraw(const std::string& key) {
  const auto question = std::ranges::find(questions_, key, &Question::key);
  if (question == questions_.end()) return;
  if (question == questions_.begin()) retract_question();
  questions_.erase(question);
  proceed();
}

void Call::finish(Json result) {
  retract_question();
  questions_.clear();
  on_cancel_ = nullptr;
  result_ = std::move(result);
  proceed();
}

void Call::attach(Request request, Json answers) {
  stop_waiting();
  version_ = request.version;
  request_ = std::move(request);
  answers_ = std::move(answers);
  proceed();
}

void Call::answer(const Json& result) {
  stop_waiting();
  const Question question = std::move(questions_.front());
  questions_.erase(questions_.begin());
  question.on_answer(is_answer(result) ? result : Json());
  proceed();
}

void Call::time_out() {
  if (is_parked()) {
    cancel();
  } else if (!waiting_handle_.empty()) {
    retract_question();
    answer({{"action", "cancel"}});
  }
}

void Call::cancel() {
  const std::shared_ptr<Call> self = shared_from_this();
  cancelled_ = true;
  retract_question();
  stop_waiting();
  questions_.clear();
  if (request_) detach().reply->drop();
  if (const auto callback = std::exchange(on_cancel_, nullptr)) callback();
}

void Call::proceed() {
  const std::shared_ptr<Call> self = shared_from_this();
  hand_out_answers();
  if (!request_) return;
  if (!result_.is_null()) {
    detach().respond(std::move(result_));
  } else if (!questions_.empty() && waiting_handle_.empty()) {
    put_questions();
  }
}

/// A callback may ask again or finish, so each turn looks at the call afresh.
void Call::hand_out_answers() {
  while (request_ && waiting_handle_.empty()) {
    const bool can_ask =
        request_->elicits && (request_->is_modern() || request_->reply->can_send()) && !waiting_->full();
    const auto is_answered = [this](const Question& each) { return is_answer(field(answers_, each.key)); };
    const auto next =
        std::ranges::find_if(questions_, [&](const Question& each) { return !can_ask || is_answered(each); });
    if (next == questions_.end()) return;
    const Json answer = is_answered(*next) ? std::exchange(answers_[next->key], nullptr) : Json();
    const Question question = std::move(*next);
    questions_.erase(next);
    question.on_answer(answer);
  }
}

void Call::put_questions() {
  waiting_handle_ = waiting_->add(shared_from_this());
  if (request_ && !request_->is_modern()) {
    request_->reply->send(mcp::request_message(waiting_handle_, elicitation_method, questions_.front().params));
    return;
  }
  ++rounds_;
  Json requests;
  for (const Question& each : questions_)
    requests[each.key] = {{"method", elicitation_method}, {"params", each.params}};
  detach().respond({{"resultType", "input_required"}, {"inputRequests", requests}, {"requestState", waiting_handle_}});
}

void Call::stop_waiting() { waiting_->remove(std::exchange(waiting_handle_, {})); }

/// Lets a legacy client close the form that it shows. There is no way to tell a modern one.
void Call::retract_question() {
  if (!request_ || waiting_handle_.empty()) return;
  request_->reply->send(mcp::notification_message("notifications/cancelled", {{"requestId", waiting_handle_}}));
  stop_waiting();
}

Request Call::detach() {
  Request request = std::exchange(request_, std::nullopt).value_or(Request{});
  request.on_end();
  return request;
}

}  // namespace toolcell::mcp_server
