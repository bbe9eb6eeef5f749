#pragma once

// From what a tool has answered to the result that its caller gets. These do no I/O, and may run on any thread. Each
// may throw ToolError or schema::Interrupted, and has then taken nothing from its argument.

#include "schema/steps.hpp"
#include "session/call_state.hpp"

namespace toolcell::dispatch {

/// For what a function or coroutine has returned.
ToolResult handler_result(const CallState& call, Json& value, const Limits& limits,
                          const schema::KeepGoing& keep_going);

/// For what a client has sent.
ToolResult client_result(const CallState& call, ToolResult& sent, const Limits& limits,
                         const schema::KeepGoing& keep_going);

}  // namespace toolcell::dispatch
