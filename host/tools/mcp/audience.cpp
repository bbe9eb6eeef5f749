#include "mcp/audience.hpp"

#include <array>
#include <set>

#include "base/json_fields.hpp"
#include "mcp/failure.hpp"

namespace toolcell::mcp {
namespace {

McpElicitation read_question(const Json& params) {
  McpElicitation question{.message = std::string(text_field(params, "message"))};
  if (text_field(params, "mode") == "url") {
    question.url = text_field(params, "url");
  } else {
    question.form = field(params, "requestedSchema");
  }
  if (question.url.empty() && !question.form.is_object()) throw bad_response("asked a question with no form or URL");
  return question;
}

Json result_of(McpAnswer answer, const Json& form) {
  constexpr std::array actions{"accept", "decline", "cancel"};
  Json result = {{"action", actions.at(static_cast<std::size_t>(answer.action))}};
  if (answer.action != McpAnswer::Action::accept || form.is_null()) return result;

  Json& content = result["content"] = answer.content.is_object() ? std::move(answer.content) : Json::object();
  std::set<std::string> given;
  for (const auto& member : members_of(content)) given.insert(member.first);
  for (const auto& [name, property] : members_of(field(form, "properties"))) {
    if (property.contains("default") && !given.contains(name))
      content.get_ref<Json::object_t&>().emplace_back(name, property["default"]);
  }
  return result;
}

/// A question for as long as it is before a person.
class OpenQuestion {
 public:
  OpenQuestion(const Harness& harness, std::vector<ErrandPointer> calls) : harness_(harness), calls_(std::move(calls)) {
    for (const ErrandPointer& call : calls_) {
      if (call->patience.hold()) harness_.set_waiting_for_person(call->context.call_id, true);
    }
  }
  OpenQuestion(const OpenQuestion&) = delete;
  OpenQuestion& operator=(const OpenQuestion&) = delete;

  ~OpenQuestion() {
    withdrawn_.request_stop();
    for (const ErrandPointer& call : calls_) {
      if (call->patience.release()) harness_.set_waiting_for_person(call->context.call_id, false);
      call->changed.notify();
    }
  }

  std::stop_token withdrawn() const { return withdrawn_.get_token(); }

 private:
  const Harness& harness_;
  std::vector<ErrandPointer> calls_;
  std::stop_source withdrawn_;
};

struct AnswerSlot {
  std::optional<McpAnswer> answer;
  Condition filled;
};

}  // namespace

Json Audience::capabilities() const {
  Json capabilities = Json::object();
  if (can_be_asked()) capabilities["elicitation"] = {{"form", Json::object()}, {"url", Json::object()}};
  return capabilities;
}

void Audience::report_progress(const CallContext& call, Json params) const {
  if (!harness_->options.on_progress) return;
  secrets_.blank(params);
  McpProgress progress{.server = server_, .call = call, .message = std::string(text_field(params, "message"))};
  if (const Json& done = field(params, "progress"); done.is_number()) progress.progress = done.get<double>();
  if (const Json& total = field(params, "total"); total.is_number()) progress.total = total.get<double>();
  harness_->options.on_progress(progress);
}

Awaitable<Json> Audience::ask(Json params, std::vector<ErrandPointer> calls, std::stop_token stop) const {
  secrets_.blank(params);
  McpElicitation question = read_question(params);
  const Json form = question.form;
  question.server = server_;
  for (const ErrandPointer& call : calls) question.calls.push_back(call->context);
  const OpenQuestion open(*harness_, std::move(calls));
  question.stop = open.withdrawn();

  const auto slot = std::make_shared<AnswerSlot>();
  const auto reply = [post = harness_->post, weak = std::weak_ptr(slot)](McpAnswer answer) {
    post([weak, answer = std::move(answer)] {
      const std::shared_ptr<AnswerSlot> waiting = weak.lock();
      if (!waiting || waiting->answer) return;
      waiting->answer = answer;
      waiting->filled.notify();
    });
  };
  harness_->options.on_elicitation(std::move(question), reply);
  co_await slot->filled.wait([&] { return slot->answer.has_value(); }, never, stop);
  co_return result_of(std::move(slot->answer).value_or(McpAnswer()), form);
}

}  // namespace toolcell::mcp
