#include "shell/shell_action.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include <toolcell/call.hpp>

#include "base/concat.hpp"
#include "shell/output.hpp"

namespace toolcell::shell {
namespace {

/// What the commands of one call keep of their output together, but for `min_stream_bytes` of each stream.
constexpr std::size_t max_kept_bytes = 8U << 20U;
constexpr std::size_t min_stream_bytes = 1U << 10U;

struct Result {
  Output output{};
  Output errors{};
  /// There is none after a timeout.
  std::optional<int> exit_code{};
};

Awaitable<Result> run_one(const StartCommand& start, const Command& command, std::chrono::milliseconds timeout,
                          std::size_t stream_bytes, const Caller& caller) {
  OutputBuffer output(stream_bytes);
  OutputBuffer errors(stream_bytes);
  const process::OutputHandler collect = [&](process::Stream stream, std::string_view bytes) {
    (stream == process::Stream::output ? output : errors).append(bytes);
  };
  process::Process process = co_await start(command, collect, caller);
  Result result;
  result.exit_code = co_await process.wait(Clock::now() + timeout, caller.stop);
  if (!result.exit_code) {
    process.kill();
    // For the last of the output. A process that is stuck in the kernel does not die at once.
    co_await process.wait(Clock::now() + std::chrono::seconds(5), caller.stop);
  }
  result.output = output.take(true);
  result.errors = errors.take(true);
  co_return result;
}

Json as_entry(Result result, std::optional<std::size_t> max_length) {
  if (max_length) fit_to_characters(result.output, result.errors, *max_length);
  Json outcome{{"type", result.exit_code ? "exit" : "timeout"}};
  if (result.exit_code) outcome["exit_code"] = *result.exit_code;
  return {{"stdout", std::move(result.output.text)},
          {"stderr", std::move(result.errors.text)},
          {"outcome", std::move(outcome)}};
}

}  // namespace

Intent shell_action_intent(const Json& arguments) {
  const ActionRequest request = parse_shell_action(arguments);
  return {.commands = request.commands, .answers_within = request.timeout * request.commands.size()};
}

Awaitable<Json> run_shell_action(const StartCommand& start, const ActionRequest& request, const Caller& caller,
                                 const LacksUnixSockets& lacks_unix_sockets) {
  std::size_t room = max_kept_bytes;
  Json entries = Json::array();
  Command command;
  command.separate_errors = true;
  try {
    for (const auto& script : request.commands) {
      command.script = script;
      // A command takes at most half of what is left, so that later ones have room too.
      const std::size_t stream_bytes = std::clamp(room / 4, min_stream_bytes, max_stream_bytes);
      Result result = co_await run_one(start, command, request.timeout, stream_bytes, caller);
      room -= std::min(room, result.output.text.size() + result.errors.text.size());
      if (lacks_unix_sockets(command)) explain_refused_socket(result.errors, result.exit_code);
      const bool timed_out = !result.exit_code;
      entries.push_back(as_entry(std::move(result), request.max_output_length));
      if (timed_out) break;
    }
  } catch (const ToolError& error) {
    const std::string reason = concat("shell failed: cannot start commands[", entries.size(), "]: ", error.what());
    if (entries.empty()) throw ToolError(reason);
    // The earlier ones have had their effect, so their results must not be lost.
    constexpr int cannot_execute = 126;
    entries.push_back(as_entry({.errors = {.text = reason}, .exit_code = cannot_execute}, std::nullopt));
  }
  Json answer;
  answer["output"] = std::move(entries);
  if (request.max_output_length) answer["max_output_length"] = *request.max_output_length;
  co_return answer;
}

}  // namespace toolcell::shell
