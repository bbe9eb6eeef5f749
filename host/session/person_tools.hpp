#pragma once

// The tools by which a model addresses the person who is using the harness.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <toolcell/events.hpp>

#include "session/tool_set.hpp"

namespace toolcell::dispatch {

/// Sends an event about the call with this id. Called on the host's strand.
using Emit = std::function<void(const std::string& call_id, Event::Body body)>;

ToolPointer update_plan_tool(Emit emit);

/// Its calls stay pending until they are resumed with answers_result().
ToolPointer request_user_input_tool(Callers callers, Emit emit);
ToolResult answers_result(const std::map<std::string, std::vector<std::string>>& answers);

}  // namespace toolcell::dispatch
