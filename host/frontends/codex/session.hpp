#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include <toolcell/runtime.hpp>

#include "codex/catalog.hpp"
#include "codex/event_stream.hpp"
#include "codex/execution.hpp"
#include "codex/ids.hpp"
#include "codex/tool_calls.hpp"

namespace toolcell::codex {

/// A session of Codex's protocol, built on a RawSession. It lives on the runtime's strand, and must be closed.
/// Each `serve` throws RpcError, or else makes sure that `rpc` is answered.
class Session : public std::enable_shared_from_this<Session> {
 public:
  /// Sends `opened` on `rpc`, and closes when that is reset. `on_close` is called once.
  Session(const Runtime& runtime, const CellSettings& defaults, const Uuid& id, const wire::OpenSessionRequest& request,
          const RpcPtr& rpc, std::function<void()> on_close);

  void serve(wire::ExecuteRequest request, const RpcPtr& rpc);
  void serve(const wire::WaitRequest& request, const RpcPtr& rpc);
  void serve(const wire::TerminateRequest& request, const RpcPtr& rpc);
  void serve(const wire::CancelWaitRequest& request, const RpcPtr& rpc);
  void serve(const wire::YieldRequest& request, const RpcPtr& rpc);
  void serve(const wire::SubscribeRequest& request, const RpcPtr& rpc);
  void serve(wire::CompleteRequest request, const RpcPtr& rpc);
  static void serve(const wire::AcknowledgeRequest& request, const RpcPtr& rpc);
  void serve(const wire::CloseSessionRequest& request, const RpcPtr& rpc);

 private:
  struct Wait;

  /// The open requests of one kind, and the ids of those that have ended or have not yet arrived.
  template <class Request>
  struct Requests {
    std::unordered_map<std::string, std::shared_ptr<Request>> open;
    RecentIds used;
    RecentIds yield_on_arrival;

    bool has_seen(const std::string& id) const { return open.contains(id) || used.contains(id); }
    /// Throws RpcError if the id is malformed or not new.
    void claim(std::string_view field, const std::string& id);
  };

  std::optional<std::size_t> budget_of(const auto& request) const;
  CellHooks hooks_for(const std::shared_ptr<Execution>& execution);
  void announce_start(Execution& execution, const std::string& cell_id);
  void announce_cancellation(const std::string& call_id);
  bool announce_notification(Execution& execution, std::string text);
  void announce_close(const Execution& execution);
  void abandon(const Execution& execution);
  void yield_execution(const std::string& id);
  void yield_wait(const std::string& id);
  /// Answers `closer`, if there is one, once the cells are gone.
  void close(RpcPtr closer = nullptr);

  bool truncates_;
  std::size_t notification_bytes_;
  std::function<void()> on_close_;
  ToolCalls calls_;
  RawSession cells_;
  std::shared_ptr<EventStream> events_;
  CatalogHistory catalogs_;
  UuidSeries notification_ids_;
  Requests<Execution> executions_;
  Requests<Wait> waits_;
  RecentIds cancel_on_arrival_;
};

}  // namespace toolcell::codex
