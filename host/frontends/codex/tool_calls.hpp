#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>

#include <toolcell/runtime.hpp>

#include "codex/event_stream.hpp"
#include "codex/execution.hpp"
#include "codex/ids.hpp"

namespace toolcell::codex {

/// One session's subscriptions, and the calls that were sent on them and wait for an answer.
class ToolCalls {
 public:
  /// `on_calls_lost` is called if the client drops a subscription that has unanswered calls.
  ToolCalls(Runtime runtime, std::string session_id, std::size_t max_pending, std::function<void()> on_calls_lost);
  ToolCalls(const ToolCalls&) = delete;
  ToolCalls& operator=(const ToolCalls&) = delete;

  /// Both throw RpcError.
  void subscribe(const wire::SubscribeRequest& request, const RpcPtr& rpc);
  void complete(wire::CompleteRequest request);

  /// Sends a script's call to the client, or else rejects it.
  void send(Execution& execution, ToolCall call);
  /// Forgets a call of the runtime's. Returns its invocation id, if it had been sent.
  std::optional<Uuid> cancel(const std::string& call_id);
  /// Ends the subscriptions.
  void close();

 private:
  /// Name, whether there is a namespace, and namespace.
  using ToolKey = std::tuple<std::string, bool, std::string>;

  struct Subscription {
    std::shared_ptr<EventStream> stream;
    /// Empty for all tools.
    std::set<ToolKey> tools;
    std::size_t unanswered = 0;
  };
  using Subscriptions = std::list<Subscription>;

  struct Invocation {
    std::string call_id;
    Subscriptions::iterator subscription;
  };

  static ToolKey key_of(const wire::ToolName& tool);
  Subscriptions::iterator next_subscription(const wire::ToolName& tool);
  std::optional<ToolError> try_to_send(Execution& execution, ToolCall& call);
  void resume(const std::string& call_id, ToolResult result) const;
  std::optional<std::string> forget(const Uuid& invocation_id);

  Runtime runtime_;
  std::string session_id_;
  std::size_t max_pending_;
  std::function<void()> on_calls_lost_;
  /// The least recently used is first.
  Subscriptions subscriptions_;
  UuidSeries invocation_ids_;
  std::map<Uuid, Invocation> pending_;
  std::unordered_map<std::string, Uuid> pending_by_call_id_;
};

}  // namespace toolcell::codex
