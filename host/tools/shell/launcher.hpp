#pragma once

#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>

#include "process/process.hpp"
#include "process/sandbox.hpp"
#include "shell/environment.hpp"
#include "shell/options.hpp"
#include "shell/requests.hpp"

namespace toolcell::shell {

struct Caller {
  std::string session_id{};
  std::string call_id{};
  std::stop_token stop{};
};

/// Starts a session's commands in the right shell, folder, environment and sandbox, each of which it works out when it
/// is first needed. The arguments of its coroutines must outlive them.
class Launcher {
 public:
  explicit Launcher(Options options);

  /// Throws ToolError with the reason if the command cannot be started.
  Awaitable<process::Process> start(const Command& command, process::OutputHandler on_output, const Caller& caller);

  /// Whether a command that names this shell gets the one that it would have got anyway.
  bool is_default_shell(const std::filesystem::path& shell);
  bool leaves_sandbox(const Command& command) const { return command.escalated && has_sandbox(); }
  /// Whether a command that has been started is refused Unix sockets of its own.
  bool lacks_unix_sockets(const Command& command) const;

  process::ProcessScope& processes() { return processes_; }

 private:
  bool has_sandbox() const { return options_.sandbox.mode != SandboxMode::danger_full_access; }
  const std::filesystem::path& shell_program();
  Awaitable<> prepare(bool confined, bool login, const Caller& caller);
  Awaitable<Variables> capture_login(const Caller& caller);
  void confine(const process::Sandbox& sandbox, Variables variables, process::Launch& launch);
  process::Launch plan_launch(const Command& command, bool login, const Caller& caller);

  Options options_;
  process::ProcessScope processes_;
  FifoLock preparing_;
  std::filesystem::path shell_program_;
  std::optional<Variables> plain_variables_;
  std::optional<Variables> login_variables_;
  std::optional<process::Sandbox> sandbox_;
  std::optional<SandboxStatus> reported_status_;
};

}  // namespace toolcell::shell
