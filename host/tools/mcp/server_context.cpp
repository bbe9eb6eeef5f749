#include "mcp/server_context.hpp"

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

/// Pauses the clocks of the calls that wait for a person's answer, for as long as it lives.
class OpenQuestion {
 public:
  OpenQuestion(const ClientContext& client, std::vector<OperationPtr> calls)
      : client_(client), calls_(std::move(calls)) {
    for (const OperationPtr& call : calls_) {
      if (call->deadline.pause()) client_.set_waiting_for_person(call->context.call_id, true);
    }
  }
  OpenQuestion(const OpenQuestion&) = delete;
  OpenQuestion& operator=(const OpenQuestion&) = delete;

  ~OpenQuestion() {
    withdrawn_.request_stop();
    for (const OperationPtr& call : calls_) {
      if (call->deadline.resume()) client_.set_waiting_for_person(call->context.call_id, false);
      call->changed.notify();
    }
  }

  std::stop_token withdrawn() const { return withdrawn_.get_token(); }

 private:
  const ClientContext& client_;
  std::vector<OperationPtr> calls_;
  std::stop_source withdrawn_;
};

}  // namespace

ServerContext::ServerContext(std::shared_ptr<const ClientContext> client, const McpServer& server)
    : client_(std::move(client)), server_(server.name) {
  for (const std::string& secret : server.secrets) secrets_.add_secret(secret);
  for (const std::string& password : server.passwords) secrets_.add_credential(password);
  if (const auto* program = std::get_if<McpProgram>(&server.transport)) {
    secrets_.add_from_command(program->command);
    for (const auto& [name, value] : program->variables) secrets_.add_from_variable(name, value);
  } else {
    const auto& endpoint = std::get<McpEndpoint>(server.transport);
    secrets_.add_from_url(endpoint.url);
    for (const auto& [name, value] : endpoint.headers) secrets_.add_from_header(name, value);
  }
}

Json ServerContext::capabilities() const {
  Json capabilities = Json::object();
  if (can_ask_user()) capabilities["elicitation"] = {{"form", Json::object()}, {"url", Json::object()}};
  return capabilities;
}

void ServerContext::report_progress(const CallContext& call, Json params) const {
  if (!client_->options.on_progress) return;
  secrets_.redact(params);
  McpProgress progress{.server = server_, .call = call, .message = std::string(text_field(params, "message"))};
  if (const Json& done = field(params, "progress"); done.is_number()) progress.progress = done.get<double>();
  if (const Json& total = field(params, "total"); total.is_number()) progress.total = total.get<double>();
  client_->options.on_progress(progress);
}

Awaitable<Json> ServerContext::ask(Json params, std::vector<OperationPtr> calls, std::stop_token stop) const {
  secrets_.redact(params);
  McpElicitation question = read_question(params);
  const Json form = question.form;
  question.server = server_;
  for (const OperationPtr& call : calls) question.calls.push_back(call->context);
  const OpenQuestion open(*client_, std::move(calls));
  question.stop = open.withdrawn();

  const HarnessReply<McpAnswer> reply;
  client_->options.on_elicitation(std::move(question), reply.sender(*client_));
  std::optional<McpAnswer> answer = co_await reply.wait(never, stop);
  co_return result_of(std::move(answer).value_or(McpAnswer()), form);
}

}  // namespace toolcell::mcp
