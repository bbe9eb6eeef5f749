#pragma once

#include <chrono>
#include <concepts>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <boost/asio/awaitable.hpp>

#include <toolcell/call.hpp>
#include <toolcell/tool_spec.hpp>

namespace toolcell {

/// Who made a request. toolcell only passes this on, to every event and call that the request causes.
struct RequestContext {
  /// The harness's id for the request, which is usually the id of the model's call.
  std::string caller_id{};
  /// A JSON object, or null. Its members are added to those of SessionOptions::metadata.
  Json metadata{};
  /// A W3C trace context.
  std::string traceparent{};
};

/// The call that a handler is running.
struct CallContext {
  std::string session_id{};
  /// The cell whose script made the call, or empty for a direct call.
  std::string cell_id{};
  std::string call_id{};
  /// Is asked to stop when nobody waits for the result any more.
  std::stop_token stop{};
  RequestContext request{};
  /// For a handler that collects its result piece by piece: says how many bytes it is about to hold in all. The calls
  /// of one cell may hold Limits::memory_bytes together. Past that it throws a ToolError with the code `limit`, and the
  /// handler must free what it has. Until the handler returns, any one thread at a time may call it.
  std::function<void(std::size_t bytes)> reserve_result = [](std::size_t) {};

  bool direct() const { return cell_id.empty(); }
};

/// Runs on a thread of its own, beside other calls, and may block. Fails by throwing.
using FunctionHandler = std::function<Json(const Json& arguments, const CallContext& context)>;

/// Runs on the host's executor and must not block. Fails by throwing. It is cancelled through Asio as well as
/// through the context's stop token.
using CoroutineHandler = std::function<boost::asio::awaitable<Json>(Json arguments, CallContext context)>;

/// Is told of a call on the host's executor and must not block. The harness answers later, with Host::resume.
/// A tool whose handler is empty has its calls sent to SessionOptions::on_client_call.
using ClientHandler = std::function<void(ToolCall call)>;

/// What a call is about to do, as far as its arguments tell. Policy is applied to this before the handler runs.
struct Intent {
  /// The shell scripts that it would run.
  std::vector<std::string> commands{};
  /// The files that it would create, change or delete: relative to the workspace if inside it, else absolute.
  std::vector<std::filesystem::path> paths{};
  /// It asks to run outside the sandbox. A handler that is reached with such a call has permission to.
  bool leaves_sandbox = false;
  /// The model's reason, to be shown to whoever is asked.
  std::string justification{};
  /// The leading words of commands that the model proposes to allow from now on.
  std::vector<std::string> prefix_rule{};
  /// The time after which the call answers by itself, whatever happens.
  std::optional<std::chrono::milliseconds> answers_within{};
  /// Some of `paths` are on a file system that ignores case, so ask and deny rules ignore case too.
  bool paths_ignore_case = false;
};

struct Tool {
  ToolSpec spec{};
  std::variant<FunctionHandler, CoroutineHandler, ClientHandler> handler{};
  /// Optional. Runs on the host's executor; throwing fails the call.
  std::function<Intent(const Json& arguments)> intent{};
  /// A function or coroutine handler is given a string that holds the arguments' JSON, in place of their value.
  bool takes_json_text = false;
  /// It returns a string that holds the result's JSON. That is parsed only to be checked against a schema, or to be
  /// written compactly for a model.
  bool returns_json_text = false;
};

/// Makes a tool of a callable that takes `(const Json&)` or `(const Json&, const CallContext&)`. Calls overlap and
/// share the one callable, so a `mutable` lambda must guard its state, or have ToolSpec::max_running_calls of 1.
template <class Function>
Tool function_tool(ToolSpec spec, Function function) {
  if constexpr (std::invocable<Function&, const Json&, const CallContext&>) {
    return {.spec = std::move(spec), .handler = FunctionHandler(std::move(function))};
  } else {
    return function_tool(std::move(spec),
                         [function = std::move(function)](const Json& arguments, const CallContext&) mutable {
                           return Json(function(arguments));
                         });
  }
}

/// Makes a tool of a coroutine that takes `(Json)` or `(Json, CallContext)` and returns `awaitable<Json>`.
template <class Coroutine>
Tool coroutine_tool(ToolSpec spec, Coroutine coroutine) {
  if constexpr (std::invocable<Coroutine&, Json, CallContext>) {
    return {.spec = std::move(spec), .handler = CoroutineHandler(std::move(coroutine))};
  } else {
    return coroutine_tool(
        std::move(spec),
        [coroutine = std::move(coroutine)](Json arguments, CallContext) mutable -> boost::asio::awaitable<Json> {
          co_return co_await coroutine(arguments);
        });
  }
}

/// Makes a tool whose calls the harness answers itself.
inline Tool client_tool(ToolSpec spec, ClientHandler on_call) {
  return {.spec = std::move(spec), .handler = std::move(on_call)};
}

}  // namespace toolcell
