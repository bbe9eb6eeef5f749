#include "codex/tool_calls.hpp"

#include <algorithm>
#include <utility>

#include "base/concat.hpp"
#include "codex/json_check.hpp"

namespace toolcell::codex {
namespace {

constexpr std::size_t max_subscriptions = 128;

ToolResult result_of(wire::CompleteRequest& request) {
  if (request.has_failed()) return ToolError(request.failed().message());
  if (!request.has_succeeded()) throw RpcError(Code::invalid_argument, "the call must have succeeded or failed");
  wire::CompleteRequest::Succeeded& success = *request.mutable_succeeded();
  check_json("output_json", success.output_json());
  ToolResult result = JsonText::adopt(std::move(*success.mutable_output_json()));
  result.mcp = success.result_format() == wire::CompleteRequest::MCP;
  return result;
}

}  // namespace

ToolCalls::ToolCalls(Runtime runtime, std::string session_id, std::size_t max_pending,
                     std::function<void()> on_calls_lost)
    : runtime_(std::move(runtime)),
      session_id_(std::move(session_id)),
      max_pending_(max_pending),
      on_calls_lost_(std::move(on_calls_lost)) {}

ToolCalls::ToolKey ToolCalls::key_of(const wire::ToolName& tool) {
  return {tool.name(), tool.has_name_space(), tool.name_space()};
}

void ToolCalls::subscribe(const wire::SubscribeRequest& request, const RpcPtr& rpc) {
  std::set<ToolKey> tools;
  for (const wire::ToolName& tool : request.tool_names()) {
    check_id("a name in tool_names", tool.name());
    tools.insert(key_of(tool));
  }
  if (subscriptions_.size() >= max_subscriptions) {
    throw RpcError(Code::resource_exhausted, concat("the session has ", max_subscriptions, " subscriptions already"));
  }
  auto heartbeat = std::make_unique<wire::ToolCall>();
  heartbeat->set_session_id(session_id_);
  heartbeat->mutable_heartbeat();
  const std::chrono::seconds interval(request.heartbeat_interval_s());
  const auto added = subscriptions_.insert(
      subscriptions_.end(),
      {EventStream::open(runtime_.get_executor(), rpc, interval, std::move(heartbeat)), std::move(tools)});
  // `close` finishes the stream, which drops this handler, before `this` or `added` goes.
  rpc->on_reset([this, added] {
    if (added->unanswered > 0) {
      on_calls_lost_();
    } else {
      subscriptions_.erase(added);
    }
  });
}

ToolCalls::Subscriptions::iterator ToolCalls::next_subscription(const wire::ToolName& tool) {
  const auto found = std::ranges::find_if(subscriptions_, [&](const Subscription& subscription) {
    return subscription.tools.empty() || subscription.tools.contains(key_of(tool));
  });
  if (found != subscriptions_.end()) subscriptions_.splice(subscriptions_.end(), subscriptions_, found);
  return found;
}

void ToolCalls::send(Execution& execution, ToolCall call) {
  ++execution.calls_made;
  if (std::optional<ToolError> refusal = try_to_send(execution, call)) resume(call.call_id, std::move(*refusal));
}

std::optional<ToolError> ToolCalls::try_to_send(Execution& execution, ToolCall& call) {
  if (pending_.size() >= max_pending_)
    return ToolError("code-mode session has too many pending delegate calls", call_error::limit);
  const wire::ToolDefinition& tool = execution.catalog->at(call.name);
  const auto subscription = next_subscription(tool.tool_name());
  if (subscription == subscriptions_.end())
    return ToolError("no code-mode tool subscription matches the requested tool");
  EventStream& stream = *subscription->stream;
  if (stream.rpc().is_congested())
    return ToolError("the client has left too much unread to take another call", call_error::limit);

  const Uuid id = invocation_ids_.next();
  wire::ToolCall message;
  message.set_session_id(session_id_);
  message.set_execution_id(execution.id);
  message.set_cell_id(execution.cell_id);
  message.set_invocation_id(to_text(id));
  message.set_runtime_tool_call_id(concat("tool-", execution.calls_made));
  *message.mutable_tool_name() = tool.tool_name();
  message.set_tool_kind(tool.kind());
  if (!call.arguments.empty()) message.set_input_json(std::move(call.arguments).release());
  message.set_sequence(execution.calls_sent + 1);
  if (!stream.send(message)) return ToolError("the call is over the protocol's limit of 64 MiB", call_error::limit);

  ++execution.calls_sent;
  ++subscription->unanswered;
  pending_.emplace(id, Invocation{call.call_id, subscription});
  pending_by_call_id_.emplace(call.call_id, id);
  return std::nullopt;
}

void ToolCalls::complete(wire::CompleteRequest request) {
  const Uuid id = parse_uuid("invocation_id", request.invocation_id());
  ToolResult result = result_of(request);
  if (!invocation_ids_.has_issued(id)) throw RpcError(Code::not_found, "unknown invocation " + request.invocation_id());
  // An answer may well cross with the call's cancellation, so a late one is no error.
  if (const std::optional<std::string> call_id = forget(id)) resume(*call_id, std::move(result));
}

void ToolCalls::resume(const std::string& call_id, ToolResult result) const {
  // The id cannot be stale: the runtime tells us of a cancellation on this strand, as it happens.
  std::ignore = runtime_.resume(call_id, std::move(result));
}

std::optional<Uuid> ToolCalls::cancel(const std::string& call_id) {
  const auto entry = pending_by_call_id_.find(call_id);
  if (entry == pending_by_call_id_.end()) return std::nullopt;
  const Uuid id = entry->second;
  forget(id);
  return id;
}

std::optional<std::string> ToolCalls::forget(const Uuid& invocation_id) {
  const auto entry = pending_.extract(invocation_id);
  if (entry.empty()) return std::nullopt;
  --entry.mapped().subscription->unanswered;
  pending_by_call_id_.erase(entry.mapped().call_id);
  return std::move(entry.mapped().call_id);
}

void ToolCalls::close() {
  pending_.clear();
  pending_by_call_id_.clear();
  for (const Subscription& subscription : std::exchange(subscriptions_, {})) subscription.stream->rpc().finish();
}

}  // namespace toolcell::codex
