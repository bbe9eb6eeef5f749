#include "items/script_requests.hpp"

#include "base/concat.hpp"
#include "base/overloaded.hpp"
#include "items/replies.hpp"
#include "items/shapes.hpp"

namespace toolcell::responses {

void ScriptRequests::on_event(const Event& event) {
  if (std::holds_alternative<CellEnded>(event.body)) {
    cell_callers_.erase(event.cell_id);
    ignored_cells_.erase(event.cell_id);
  }
  if (const auto* started = std::get_if<CallStarted>(&event.body)) call_started(event, *started);
  const auto entry = calls_.find(event.call_id);
  if (entry == calls_.end()) return;
  const std::string& call_id = event.call_id;
  Call& call = entry->second;
  std::visit(Overloaded{
                 [&](const ApprovalRequested& request) {
                   const ToolSpec* mcp_tool = call.tool && is_mcp_tool(*call.tool) ? &call.tool->spec : nullptr;
                   if (parts_->asks_for_approval)
                     send_request(call_id, call, approval_item(call_id, request, mcp_tool));
                 },
                 [&](const QuestionsAsked& asked) { send_request(call_id, call, questions_item(call_id, asked)); },
                 [&](const ApprovalAnswered&) { cancel_request(call); },
                 [&](const CallEnded&) { cancel_request(calls_.extract(entry).mapped()); },
                 [](const auto&) {},
             },
             event.body);
}

void ScriptRequests::call_started(const Event& event, const CallStarted& started) {
  recent_calls_.remember(event.call_id);
  const auto& handled_elsewhere = parts_->options.handled_elsewhere;
  const bool is_direct_call = calls_.contains(event.call_id);
  if (!is_direct_call && ignored_cells_.contains(event.cell_id)) return;
  if (!is_direct_call && handled_elsewhere && handled_elsewhere(event.cell_id, event.call_id)) return;

  Call& call = calls_[event.call_id];
  if (const auto handles = parts_->handles.lock()) call.tool = handles->session.find_tool(started.tool);
  if (const auto cell = cell_callers_.find(event.cell_id); !is_direct_call && cell != cell_callers_.end())
    call.caller = cell->second;
}

void ScriptRequests::on_client_call(ToolCall call) {
  const auto entry = calls_.find(call.call_id);
  if (entry == calls_.end()) {
    if (!on_other_call_)
      throw ToolError(concat("there is no client here to run the tool `", call.name, '`'), call_error::not_runnable);
    on_other_call_(std::move(call));
    return;
  }
  const std::shared_ptr<const Tool>& tool = entry->second.tool;
  if (!tool) throw ToolError(concat("tool `", call.name, "` has been removed"), call_error::unknown_tool);
  send_request(call.call_id, entry->second, client_call_item(call.call_id, tool->spec, call.arguments));
}

void ScriptRequests::send_request(const std::string& call_id, Call& call, Json item) {
  call.request_id = request_id_of(item);
  if (!call.caller.is_null()) {
    item["caller"] = call.caller;
    // While a script waits for the harness, the harness may be waiting for the output of a later call.
    parts_->start_queue.unblock();
  }
  parts_->outbox.send_request(std::move(item));
  if (parts_->input_ended) fail_request(call_id, call);
}

void ScriptRequests::cancel_request(Call& call) {
  if (!call.request_id.empty()) parts_->outbox.send(cancelled_item(std::exchange(call.request_id, {})));
}

bool ScriptRequests::take(ClientReply& reply) {
  if (reply.id.find('_') == std::string::npos) return false;
  const auto entry = calls_.find(with_id_prefix("call", reply.id));
  if (entry == calls_.end() || entry->second.request_id != reply.id) return false;
  answer(entry->first, entry->second, std::move(reply));
  return true;
}

bool ScriptRequests::was_recent(const std::string& id) const {
  return id.find('_') != std::string::npos && recent_calls_.contains(with_id_prefix("call", id));
}

void ScriptRequests::answer(const std::string& call_id, Call& call, ClientReply reply) {
  fit_to_request(reply);
  call.request_id.clear();
  const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
  if (!handles) return;
  const Host& host = handles->host;
  // These fail only if the call has just been cancelled, or answered through the host.
  std::visit(Overloaded{
                 [&](ToolOutput& output) { host.resume(call_id, output.to_result(call.tool->spec)); },
                 [&](ToolResult& result) { host.resume(call_id, std::move(result)); },
                 [&](Approval& approval) { host.answer_approval(call_id, std::move(approval)); },
                 [&](QuestionAnswers& answers) { host.answer_questions(call_id, answers.by_question); },
             },
             reply.content);
}

void ScriptRequests::fail_request(const std::string& call_id, Call& call) {
  const ToolError error("the client's input has ended, so it cannot answer", call_error::not_runnable);
  answer(call_id, call, {call.request_id, ToolResult(error)});
}

void ScriptRequests::fail_open_requests() {
  for (auto& [call_id, call] : calls_) {
    if (!call.request_id.empty()) fail_request(call_id, call);
  }
}

}  // namespace toolcell::responses
