#include "codex/session.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>

#include "base/concat.hpp"
#include "codex/outcome.hpp"

namespace toolcell::codex {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;

constexpr std::uint64_t default_yield_time_ms = 10'000;
constexpr std::size_t default_output_tokens = 10'000;
constexpr std::size_t default_pending_calls = 1024;
constexpr std::size_t most_pending_calls = 4096;

constexpr std::string_view wait_cancelled = "the wait was cancelled";

std::chrono::milliseconds to_time(std::uint64_t milliseconds) {
  return std::chrono::milliseconds(std::min(milliseconds, static_cast<std::uint64_t>(forever.count())));
}

bool asks_for_truncation(const wire::OpenSessionRequest& request) {
  if (!wire::Truncation_IsValid(request.output_truncation())) {
    throw RpcError(Code::invalid_argument, "output_truncation must be 0, 1 or 2");
  }
  return request.output_truncation() == wire::BY_HOST;
}

std::size_t max_pending_calls(const wire::OpenSessionRequest& request) {
  if (!request.has_max_pending_delegate_calls()) return default_pending_calls;
  if (request.max_pending_delegate_calls() == 0) {
    throw RpcError(Code::invalid_argument, "max_pending_delegate_calls must be more than 0");
  }
  return std::min<std::size_t>(request.max_pending_delegate_calls(), most_pending_calls);
}

CellSettings with_limits(CellSettings settings, const wire::OpenSessionRequest::Limits& asked) {
  if (asked.has_max_yield_time_ms()) settings.pacing.max_yield_time = to_time(asked.max_yield_time_ms());
  if (asked.has_max_heap_size_bytes()) {
    settings.limits.memory_bytes =
        std::clamp<std::size_t>(asked.max_heap_size_bytes(), least_memory_bytes, most_memory_bytes);
  }
  return settings;
}

/// Asking for output is refused while the client leaves what it has been given unread.
void check_room_for_output(const Rpc& rpc) {
  if (rpc.is_congested()) throw RpcError(Code::resource_exhausted, "too many replies have not been read");
}

}  // namespace

struct Session::Wait {
  std::string id;
  std::string cell_id;
  RpcPtr rpc;
  asio::cancellation_signal cancellation;
  /// CancelWait requests, which are answered once the cell is free for another wait.
  std::vector<RpcPtr> cancellers;

  void cancel() { cancellation.emit(asio::cancellation_type::terminal); }

  void conclude(error_code cancelled, Observation seen) const {
    if (cancelled) rpc->finish(Code::cancelled, wait_cancelled);
    if (rpc->is_open()) answer_wait(*rpc, std::move(seen));
    for (const RpcPtr& canceller : cancellers) canceller->reply(wire::Empty());
  }
};

template <class Request>
void Session::Requests<Request>::claim(std::string_view field, const std::string& id) {
  check_id(field, id);
  if (has_seen(id)) throw RpcError(Code::already_exists, concat(field, ' ', id, " has been used before"));
  used.add(id);
}

Session::Session(const Runtime& runtime, const CellSettings& defaults, const Uuid& id,
                 const wire::OpenSessionRequest& request, const RpcPtr& rpc, std::function<void()> on_close)
    : truncates_(asks_for_truncation(request)),
      notification_bytes_(defaults.limits.notification_bytes),
      on_close_(std::move(on_close)),
      calls_(runtime, to_text(id), max_pending_calls(request), [this] { close(); }),
      cells_(runtime.open_session(with_limits(defaults, request.cell_execution_limits()))) {
  auto heartbeat = std::make_unique<wire::SessionEvent>();
  heartbeat->mutable_heartbeat();
  const std::chrono::seconds interval(request.heartbeat_interval_s());
  events_ = EventStream::open(runtime.get_executor(), rpc, interval, std::move(heartbeat));
  rpc->on_reset([this] { close(); });

  wire::SessionEvent event;
  wire::SessionEvent::Opened& opened = *event.mutable_opened();
  opened.set_session_id(to_text(id));
  if (truncates_) opened.set_output_truncation(wire::BY_HOST);
  opened.set_supports_catalog_revision(true);
  opened.set_supports_tool_catalog_signature(true);
  events_->send(event);
}

std::optional<std::size_t> Session::budget_of(const auto& request) const {
  if (!truncates_) return std::nullopt;
  return request.has_max_output_tokens() ? request.max_output_tokens() : default_output_tokens;
}

void Session::serve(wire::ExecuteRequest request, const RpcPtr& rpc) {
  check_id("tool_call_id", request.tool_call_id());
  check_room_for_output(*rpc);
  const std::string& id = request.execution_id();
  executions_.claim("execution_id", id);
  const auto execution =
      std::make_shared<Execution>(Execution{.id = id,
                                            .tool_call_id = request.tool_call_id(),
                                            .catalog = catalogs_.resolve(request),
                                            .rpc = rpc,
                                            .yield_on_start = executions_.yield_on_arrival.contains(id)});
  executions_.open.emplace(id, execution);
  rpc->on_reset([self = shared_from_this(), execution] { self->abandon(*execution); });

  const auto yield_time = to_time(request.has_yield_time_ms() ? request.yield_time_ms() : default_yield_time_ms);
  cells_.async_exec({.source = std::move(*request.mutable_source()),
                     .tools = execution->catalog->directory(),
                     .observe = {yield_time, budget_of(request)},
                     .hooks = hooks_for(execution)},
                    [self = shared_from_this(), execution](error_code, Observation seen) {
                      if (seen.status == Status::refused) self->executions_.open.erase(execution->id);
                      if (execution->rpc->is_open()) answer_execute(*execution->rpc, std::move(seen));
                    });
}

CellHooks Session::hooks_for(const std::shared_ptr<Execution>& execution) {
  const auto self = shared_from_this();
  return {
      .on_start = [self, execution](const std::string& cell_id) { self->announce_start(*execution, cell_id); },
      .on_call = [self, execution](ToolCall call) { self->calls_.send(*execution, std::move(call)); },
      .on_cancel = [self](const std::string& call_id) { self->announce_cancellation(call_id); },
      .on_notification = [self, execution](
                             const std::string&,
                             std::string text) { return self->announce_notification(*execution, std::move(text)); },
      .on_close = [self, execution](const std::string&) { self->announce_close(*execution); },
  };
}

void Session::announce_start(Execution& execution, const std::string& cell_id) {
  execution.cell_id = cell_id;
  wire::ExecuteEvent event;
  event.mutable_started()->set_execution_id(execution.id);
  event.mutable_started()->set_cell_id(cell_id);
  execution.rpc->send(event);
  if (!execution.rpc->is_open()) {
    abandon(execution);
  } else if (execution.yield_on_start) {
    cells_.yield_now(cell_id);
  }
}

void Session::announce_cancellation(const std::string& call_id) {
  const std::optional<Uuid> invocation_id = calls_.cancel(call_id);
  if (!invocation_id) return;
  wire::SessionEvent event;
  event.mutable_tool_call_cancelled()->set_invocation_id(to_text(*invocation_id));
  events_->send(event);
}

bool Session::announce_notification(Execution& execution, std::string text) {
  const Rpc& stream = events_->rpc();
  if (stream.is_congested() || execution.notifications.bytes(stream) + text.size() > notification_bytes_) return false;
  wire::SessionEvent event;
  wire::SessionEvent::Notification& notification = *event.mutable_notification();
  notification.set_notification_id(to_text(notification_ids_.next()));
  notification.set_execution_id(execution.id);
  notification.set_cell_id(execution.cell_id);
  notification.set_call_id(execution.tool_call_id);
  notification.set_text(std::move(text));
  const std::uint64_t start = stream.queued();
  if (!events_->send(event)) return false;
  execution.notifications.add(stream, start);
  return true;
}

void Session::announce_close(const Execution& execution) {
  wire::SessionEvent event;
  wire::SessionEvent::CellClosed& closed = *event.mutable_cell_closed();
  closed.set_execution_id(execution.id);
  closed.set_cell_id(execution.cell_id);
  closed.set_final_tool_call_sequence(execution.calls_sent);
  events_->send(event);
  executions_.open.erase(execution.id);
}

void Session::abandon(const Execution& execution) {
  // If the cell has not started yet, announce_start() calls this again.
  if (!execution.cell_id.empty()) cells_.async_terminate(execution.cell_id, {}, [](error_code, const Observation&) {});
}

void Session::serve(const wire::WaitRequest& request, const RpcPtr& rpc) {
  check_id("cell_id", request.cell_id());
  check_room_for_output(*rpc);
  const std::string& id = request.wait_id();
  waits_.claim("wait_id", id);
  if (cancel_on_arrival_.contains(id)) throw RpcError(Code::cancelled, std::string(wait_cancelled));

  const auto wait = std::make_shared<Wait>();
  wait->id = id;
  wait->cell_id = request.cell_id();
  wait->rpc = rpc;
  waits_.open.emplace(id, wait);
  rpc->on_reset([wait] { wait->cancel(); });

  const auto yield_time = to_time(waits_.yield_on_arrival.contains(id) ? 0 : request.yield_time_ms());
  const auto conclude = [self = shared_from_this(), wait](error_code cancelled, Observation seen) {
    self->waits_.open.erase(wait->id);
    wait->conclude(cancelled, std::move(seen));
  };
  cells_.async_wait(request.cell_id(), {yield_time, budget_of(request)},
                    asio::bind_cancellation_slot(wait->cancellation.slot(), conclude));
}

void Session::serve(const wire::TerminateRequest& request, const RpcPtr& rpc) {
  check_id("cell_id", request.cell_id());
  cells_.async_terminate(request.cell_id(), {.max_output_tokens = budget_of(request)},
                         [rpc](error_code, Observation seen) { answer_wait(*rpc, std::move(seen)); });
}

void Session::serve(const wire::CancelWaitRequest& request, const RpcPtr& rpc) {
  const std::string& id = request.wait_id();
  check_id("wait_id", id);
  if (const auto entry = waits_.open.find(id); entry != waits_.open.end()) {
    entry->second->cancellers.push_back(rpc);
    entry->second->cancel();
    return;
  }
  if (!waits_.has_seen(id)) cancel_on_arrival_.add(id);
  rpc->reply(wire::Empty());
}

void Session::serve(const wire::YieldRequest& request, const RpcPtr& rpc) {
  if (request.has_execution_id()) {
    yield_execution(request.execution_id());
  } else if (request.has_wait_id()) {
    yield_wait(request.wait_id());
  } else {
    throw RpcError(Code::invalid_argument, "one of execution_id and wait_id must be given");
  }
  rpc->reply(wire::Empty());
}

void Session::yield_execution(const std::string& id) {
  check_id("execution_id", id);
  if (!executions_.has_seen(id)) executions_.yield_on_arrival.add(id);
  const auto entry = executions_.open.find(id);
  // Once Execute has been answered, the cell's observer is some Wait, which was not meant.
  if (entry == executions_.open.end() || !entry->second->rpc->is_open()) return;
  Execution& execution = *entry->second;
  if (execution.cell_id.empty()) {
    execution.yield_on_start = true;
  } else {
    cells_.yield_now(execution.cell_id);
  }
}

void Session::yield_wait(const std::string& id) {
  check_id("wait_id", id);
  if (!waits_.has_seen(id)) waits_.yield_on_arrival.add(id);
  if (const auto entry = waits_.open.find(id); entry != waits_.open.end()) cells_.yield_now(entry->second->cell_id);
}

void Session::serve(const wire::SubscribeRequest& request, const RpcPtr& rpc) { calls_.subscribe(request, rpc); }

void Session::serve(wire::CompleteRequest request, const RpcPtr& rpc) {
  calls_.complete(std::move(request));
  rpc->reply(wire::Empty());
}

void Session::serve(const wire::AcknowledgeRequest& request, const RpcPtr& rpc) {
  parse_uuid("notification_id", request.notification_id());
  rpc->reply(wire::Empty());
}

void Session::serve(const wire::CloseSessionRequest&, const RpcPtr& rpc) { close(rpc); }

void Session::close(RpcPtr closer) {
  // The streams are finished first, so that the events of the cells' termination are not sent.
  events_->rpc().finish();
  calls_.close();
  for (const auto& [id, execution] : executions_.open) execution->rpc->finish();
  for (const auto& [id, wait] : waits_.open) wait->rpc->finish(Code::cancelled, "the session was closed");
  cells_.async_close([self = shared_from_this(), closer = std::move(closer)] {
    if (closer) closer->reply(wire::Empty());
  });
  on_close_();
}

}  // namespace toolcell::codex
