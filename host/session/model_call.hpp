#pragma once

// What a model's call asks for, whichever provider's form it came in. Nothing here has any state.

#include <string>
#include <variant>

#include <toolcell/answer.hpp>
#include <toolcell/session.hpp>

#include "session/tool_set.hpp"

namespace toolcell::dispatch {

struct ScriptRequest {
  std::string source{};
};

struct DirectRequest {
  /// As scripts spell it or, if there is no such tool, as the model did.
  std::string name{};
  ToolPointer tool{};
  JsonText arguments{};
};

struct RoutedCall {
  /// The error is for a call whose arguments cannot be read, or that its caller may not make.
  std::variant<ScriptRequest, WaitInput, DirectRequest, ToolError> request;
  /// The answer, but for its observation or result.
  Answer answer{};
};

/// Decides what the call asks for. It moves the arguments and the tool out of `call`.
RoutedCall route(ModelCall& call, const ToolView& tools);

}  // namespace toolcell::dispatch
