#include "shell/shell.hpp"

#include <boost/asio/dispatch.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "shell/launcher.hpp"
#include "shell/requests.hpp"
#include "shell/sessions.hpp"
#include "shell/shell_action.hpp"
#include "shell/specs.hpp"

namespace toolcell::shell {
namespace {

/// A word that stays one word in a shell script.
std::string as_one_word(std::string_view word) {
  std::string text = "'";
  for (const char character : word) text += character == '\'' ? std::string(R"('\'')") : std::string(1, character);
  return text + "'";
}

Json as_object(const Chunk& chunk) {
  Json object{{"chunk_id", chunk.id}, {"wall_time_seconds", chunk.wall_time.count()}};
  if (chunk.exit_code) {
    object["exit_code"] = *chunk.exit_code;
  } else {
    object["session_id"] = chunk.session_id;
  }
  object["original_token_count"] = chunk.original_tokens;
  object["output"] = chunk.output;
  return object;
}

Json present(const Chunk& chunk, const CallContext& context) {
  return context.direct() ? Json(as_text(chunk)) : as_object(chunk);
}

/// What a script prints has a budget of its own, so only a direct call needs one by default.
void limit_budget(std::optional<std::size_t>& tokens, const CallContext& context) {
  constexpr std::size_t direct_budget = 10'000;
  if (context.direct()) tokens = std::min(tokens.value_or(direct_budget), direct_budget);
}

Caller caller_of(const CallContext& context) { return {context.session_id, context.call_id, context.stop}; }

std::string describe(const SandboxStatus& status) {
  const bool is_landlock = status.backend == SandboxBackend::landlock;
  std::string text = is_landlock ? "Landlock and seccomp, which cannot keep .git read-only"
                                 : concat("bubblewrap at ", status.bubblewrap.native());
  if (!status.passed_over.empty()) text += concat(" (", join(status.passed_over, "; "), ')');
  // The first warning would repeat that.
  const std::size_t first = is_landlock && !status.passed_over.empty() ? 1 : 0;
  for (std::size_t at = first; at < status.warnings.size(); ++at) text += concat("; warning: ", status.warnings[at]);
  return text;
}

}  // namespace

struct Shell::State {
  explicit State(Options options) : launcher(std::move(options)) {}

  static Awaitable<Json> exec_command(std::shared_ptr<State> self, Json arguments, CallContext context) {
    ExecRequest request = parse_exec_command(arguments);
    limit_budget(request.max_output_tokens, context);
    const Caller caller = caller_of(context);
    const Chunk chunk = co_await self->sessions.exec(self->launcher, request, caller);
    co_return present(chunk, context);
  }

  static Awaitable<Json> write_stdin(std::shared_ptr<State> self, Json arguments, CallContext context) {
    WriteRequest request = parse_write_stdin(arguments);
    limit_budget(request.max_output_tokens, context);
    const Chunk chunk = co_await self->sessions.write(request, context.stop);
    co_return present(chunk, context);
  }

  static Awaitable<Json> shell(std::shared_ptr<State> self, Json arguments, CallContext context) {
    const ActionRequest request = parse_shell_action(arguments);
    const Caller caller = caller_of(context);
    const StartCommand start = std::bind_front(&Launcher::start, &self->launcher);
    const LacksUnixSockets lacks_unix_sockets = std::bind_front(&Launcher::lacks_unix_sockets, &self->launcher);
    co_return co_await run_shell_action(start, request, caller, lacks_unix_sockets);
  }

  Intent exec_command_intent(const Json& arguments) {
    const ExecRequest request = parse_exec_command(arguments);
    Intent intent{.commands = {request.command.script}, .answers_within = request.wait};
    // The named program is what really runs, so a rule has to allow it as well.
    if (!launcher.is_default_shell(request.command.shell)) {
      intent.commands.insert(intent.commands.begin(), as_one_word(request.command.shell));
    }
    if (launcher.leaves_sandbox(request.command)) {
      intent.leaves_sandbox = true;
      intent.justification = request.justification;
      intent.prefix_rule = request.prefix_rule;
    }
    return intent;
  }

  Intent write_stdin_intent(const Json& arguments) const {
    const WriteRequest request = parse_write_stdin(arguments);
    Intent intent{.answers_within = request.wait};
    const auto script = sessions.escalated_terminal(request.session_id);
    if (script && !request.chars.empty()) {
      intent.leaves_sandbox = true;
      intent.justification = concat("Type ", JsonText(Json(request.chars)).text(), " into ",
                                    JsonText(Json(*script)).text(), ", which runs outside the sandbox?");
    }
    return intent;
  }

  Launcher launcher;
  Sessions sessions;
};

Shell::Shell(boost::asio::any_io_executor strand, Options options)
    : strand_(std::move(strand)), state_(std::make_shared<State>(std::move(options))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): only for lack of memory, and ending the harness ends its commands too.
Shell::~Shell() {
  boost::asio::dispatch(strand_, [state = std::move(state_)] {
    state->launcher.processes().kill();
    state->sessions.clear();
  });
}

std::vector<Tool> Shell::tools() const {
  return {
      {.spec = exec_command_spec(),
       .handler = CoroutineHandler(std::bind_front(&State::exec_command, state_)),
       .intent = std::bind_front(&State::exec_command_intent, state_)},
      {.spec = write_stdin_spec(),
       .handler = CoroutineHandler(std::bind_front(&State::write_stdin, state_)),
       .intent = std::bind_front(&State::write_stdin_intent, state_)},
      {.spec = shell_spec(),
       .handler = CoroutineHandler(std::bind_front(&State::shell, state_)),
       .intent = shell_action_intent},
  };
}

Awaitable<> Shell::close() {
  const auto state = state_;
  state->sessions.clear();
  co_await state->launcher.processes().close();
}

Awaitable<SandboxReport> check_sandbox(Options options) {
  std::string sandbox = "none (danger-full-access)";
  SandboxReport report;
  options.sandbox.on_status = [&](const SandboxStatus& status) {
    sandbox = describe(status);
    report.hides_state_folder = status.hides_state_folder;
  };
  const bool writes = options.sandbox.mode != SandboxMode::read_only;
  Launcher launcher(std::move(options));
  const std::string write = concat("f=.toolcell-", random_hex(16), "; echo >$f && rm $f && ");
  const Command command{.script = concat(writes ? write : "", "exit 42"), .login = false};
  const Caller nobody;
  OutputBuffer printed(1024);
  const process::OutputHandler collect = [&](process::Stream, std::string_view bytes) { printed.append(bytes); };
  try {
    process::Process process = co_await launcher.start(command, collect, nobody);
    const auto exit_code = co_await process.wait(Clock::now() + std::chrono::seconds(30), nobody.stop);
    report.works = exit_code == 42;
    report.text = sandbox;
    if (!report.works) {
      report.text += concat(", but ", writes ? "a command cannot write in the workspace: " : "a command fails: ",
                            trimmed(printed.take(true).text));
    }
  } catch (const ToolError& error) {
    report.text = error.what();
  }
  co_await launcher.processes().close();
  co_return report;
}

}  // namespace toolcell::shell
