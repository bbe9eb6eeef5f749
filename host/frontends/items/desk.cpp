#include "items/desk.hpp"

#include <array>

#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "session/person_tools.hpp"

namespace toolcell::responses {
namespace {

/// Null unless the tool is one that we call on an MCP server.
const ToolSpec* as_mcp_tool(const dispatch::ToolPointer& tool) {
  if (!tool || tool->goes_to_session_client()) return nullptr;
  const ToolSpec& spec = tool->tool.spec;
  return spec.returns_mcp_result && spec.name_space.starts_with("mcp__") ? &spec : nullptr;
}

}  // namespace

void Errand::check(const Reply& reply) const {
  const auto& content = reply.content;
  const std::array fits = {std::holds_alternative<Json>(content), std::holds_alternative<Approval>(content),
                           std::holds_alternative<Reply::Answers>(content)};
  constexpr std::array needs = {"`output`", "`approve`", "`answers`"};
  const auto index = static_cast<std::size_t>(kind);
  if (fits.at(index) || std::holds_alternative<ToolError>(content)) return;
  throw ItemError("bad_item", concat("the reply to ", id, " needs ", needs.at(index), " or `error`"));
}

void Desk::expect(const std::string& call_id, Origin origin) { calls_.emplace(call_id, Call{std::move(origin)}); }

void Desk::name_cell(const std::string& cell_id, const std::string& exec_call_id) {
  caller_of_cell_[cell_id] = caller_named(exec_call_id);
}

void Desk::observe(const Event& event) {
  const Event::Body& body = event.body;
  if (std::holds_alternative<CellEnded>(body)) caller_of_cell_.erase(event.cell_id);
  if (const auto* started = std::get_if<CallStarted>(&body)) call_started(event, *started);
  if (const auto* ended = std::get_if<CallEnded>(&body)) call_ended(event.call_id, ended->result);

  const auto call = calls_.find(event.call_id);
  if (call == calls_.end()) return;
  const Origin& origin = call->second.origin;
  if (std::holds_alternative<ApprovalRequested>(body) && asks_for_approval_) {
    open(event.call_id, Errand::Kind::approval, approval_item(origin.call_id, event, as_mcp_tool(origin.tool)));
  } else if (std::holds_alternative<QuestionsAsked>(body)) {
    open(event.call_id, Errand::Kind::answers, questions_item(origin.call_id, event));
  }
}

void Desk::call_started(const Event& event, const CallStarted& started) {
  const auto [entry, is_unexpected] = calls_.try_emplace(event.call_id);
  Call& call = entry->second;
  if (is_unexpected) {
    const auto cell = caller_of_cell_.find(event.cell_id);
    call.origin = {event.call_id, cell == caller_of_cell_.end() ? Json() : cell->second,
                   core_->tools().tool(started.tool)};
  }
  // Only a program's calls belong in the conversation. A model's own have an output, and a script's have none.
  if (call.origin.hold && as_mcp_tool(call.origin.tool) != nullptr) call.mcp_arguments = started.arguments;
}

void Desk::call_ended(const std::string& call_id, const ToolResult& result) {
  const auto entry = calls_.extract(call_id);
  if (entry.empty()) return;
  const auto& [origin, mcp_arguments, errand_id] = entry.mapped();
  if (out_.erase(errand_id) > 0) emit_({{"type", "toolcell.cancelled"}, {"id", errand_id}}, false);

  const std::string code = result.error ? result.error->code() : "";
  if (!mcp_arguments || code == "rejected" || code == "cancelled") return;
  Json item = mcp_call_item(origin.call_id, origin.tool->tool.spec, *mcp_arguments, result);
  if (!errand_id.empty()) item["approval_request_id"] = errand_id;
  item["caller"] = origin.caller;
  emit_(std::move(item), false);
}

void Desk::hand_out(const ToolCall& call) {
  const Origin& origin = calls_.at(call.call_id).origin;
  if (!origin.tool) throw ToolError(concat("tool `", call.name, "` has been removed"), "unknown_tool");
  open(call.call_id, Errand::Kind::output, client_call_item(origin.call_id, origin.tool->tool.spec, call.arguments));
}

void Desk::open(const std::string& call_id, Errand::Kind kind, Json item) {
  Call& call = calls_.at(call_id);
  if (!call.origin.caller.is_null()) item["caller"] = call.origin.caller;
  call.errand_id = item[kind == Errand::Kind::output ? "call_id" : "id"];
  Errand errand{kind, call.errand_id, call_id, call.origin.tool};
  if (call.origin.hold) {
    errand.item = std::move(item);
    call.origin.hold(std::move(errand));
    return;
  }
  out_.emplace(call.errand_id, std::move(errand));
  emit_(std::move(item), !input_ended_);
  if (input_ended_) end_input();
}

bool Desk::take(Reply& reply) {
  const auto entry = out_.find(reply.id);
  if (entry == out_.end()) return false;
  entry->second.check(reply);
  settle(out_.extract(entry).mapped(), std::move(reply));
  return true;
}

void Desk::settle(const Errand& errand, Reply reply) {
  dispatch::HostShared& host = core_->shared();
  if (errand.kind == Errand::Kind::approval) {
    const auto* error = std::get_if<ToolError>(&reply.content);
    const Approval answer = error != nullptr ? Approval{.reason = error->what()} : std::get<Approval>(reply.content);
    if (const auto go_on = host.awaiting_approval.take(errand.call_id)) (*go_on)(answer);
    return;
  }
  const auto go_on = host.awaiting_result.take(errand.call_id);
  if (!go_on) return;
  std::visit(Overloaded{
                 [&](const Json& output) { (*go_on)(result_of_output(output, errand.tool->tool.spec)); },
                 [&](const ToolError& error) { (*go_on)(error); },
                 [&](const Reply::Answers& answers) { (*go_on)(dispatch::answers_result(answers)); },
                 [](const Approval&) {},
             },
             reply.content);
}

void Desk::end_input() {
  input_ended_ = true;
  for (const auto& [id, errand] : std::exchange(out_, {})) {
    settle(errand, {id, ToolError("the client's input has ended, so it cannot answer", "not_runnable")});
  }
}

}  // namespace toolcell::responses
