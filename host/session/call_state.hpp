#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include <boost/asio/cancellation_signal.hpp>

#include <toolcell/session.hpp>

#include "async/clock.hpp"
#include "cells/cell_account.hpp"
#include "session/tool_set.hpp"

namespace toolcell::dispatch {

using Delivery = std::function<void(ToolResult)>;

/// How a program takes part in one of its calls. Each is optional.
struct CallHooks {
  /// Gets the call's events, after the session's listeners.
  EventHandler on_event{};
  /// The call is about to start. It keeps its place in the queues, and waits for Dispatcher::start_held.
  std::function<void()> on_ready{};
  /// Takes the call in place of its tool's handler.
  ClientHandler client{};
  /// The client gets the call at a pause, together with all the others. So it waits in no queue, and it counts as
  /// waiting for a person.
  bool held_for_pause = false;
};

/// One call, from its dispatch until nothing works on it any more. It belongs to the host's strand, except that a check
/// or a handler on another thread has the members of the second group to itself.
struct CallState {
  CallState(ToolCall made, ToolPointer callee, const std::stop_token& session_stop)
      : request(std::move(made)),
        tool(std::move(callee)),
        follow_session(session_stop, [this] { stop.request_stop(); }) {
    request.stop = stop.get_token();
  }

  bool direct() const { return request.cell_id.empty(); }
  bool is_client_owned() const { return std::holds_alternative<ClientHandler>(tool->tool.handler); }

  ToolCall request;
  ToolPointer tool;
  Delivery deliver;
  CallHooks hooks;
  ResultCheck result_check = ResultCheck::off;
  /// Its cell's, or else the one that the session has for calls without a cell.
  std::shared_ptr<const cells::CellAccount> account;
  /// It is the call of a script that runs in one of the session's cells.
  bool from_script = false;
  Time made_at = Clock::now();
  bool awaiting_approval = false;
  /// It counts against ToolSpec::max_running_calls.
  bool in_tool_queue = false;
  /// It counts against Limits::running_calls.
  bool in_cell_queue = false;
  /// A function or coroutine is running, or its result is being checked, though the call may have ended.
  bool in_handler = false;
  bool ended = false;
  std::stop_source stop;
  std::stop_callback<std::function<void()>> follow_session;
  boost::asio::cancellation_signal cancel_coroutine;

  /// Null for a client-owned call that nothing here needs to look into.
  std::shared_ptr<Json> arguments;
  std::optional<Charge> parsed_charge;
  /// Another tool, if that is to take the call.
  ToolPointer redirected;
  Intent intent;
  std::optional<PolicyRule> offered_rule;
  /// What the handler has reserved for its result, or what the result takes while it waits to be checked.
  std::optional<Charge> result_charge;
};

using CallPointer = std::shared_ptr<CallState>;

/// What `work` returns, or else what it throws.
inline ToolResult result_of(const auto& work) {
  try {
    return work();
  } catch (const ToolError& error) {
    return error;
  } catch (const std::exception& error) {
    return ToolError(error.what());
  } catch (...) {
    return ToolError("the tool threw something that is not a std::exception");
  }
}

inline ToolError cancellation() { return ToolError("the call was cancelled", call_error::cancelled); }

}  // namespace toolcell::dispatch
