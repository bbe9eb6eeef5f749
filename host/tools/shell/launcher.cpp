#include "shell/launcher.hpp"

#include <algorithm>

#include <boost/system/system_error.hpp>

#include <toolcell/call.hpp>
#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "process/backend.hpp"
#include "process/own_programs.hpp"
#include "process/turns.hpp"
#include "shell/outside_sandbox.hpp"

namespace toolcell::shell {
namespace {

namespace fs = std::filesystem;
using process::value_of;

/// After this, commands go without whatever the profile sets.
constexpr std::chrono::seconds login_timeout(10);
constexpr std::size_t max_login_bytes = 4U << 20U;

/// Is run by a login shell, with toolcell-spawn as $1 and its flag as $2. Installers put their lines in the rc files.
constexpr const char* login_script = R"(toolcell_spawn=$1 toolcell_flag=$2
if [ -n "${BASH_VERSION-}" ] && [ -r ~/.bashrc ]; then . ~/.bashrc; fi
if [ -n "${ZSH_VERSION-}" ] && [ -r "${ZDOTDIR:-$HOME}/.zshrc" ]; then . "${ZDOTDIR:-$HOME}/.zshrc"; fi
exec "$toolcell_spawn" "$toolcell_flag")";

/// Even with -c, zsh reads .zshenv, and bash reads .bashrc if it finds itself under sshd.
void skip_startup_files(std::vector<std::string>& arguments) {
  const fs::path name = fs::path(arguments.front()).filename();
  if (name == "bash") arguments.emplace_back("--norc");
  if (name == "zsh") arguments.emplace_back("-f");
}

process::Streams streams_of(const Command& command) {
  if (command.terminal) return process::Streams::terminal;
  return command.separate_errors ? process::Streams::separate : process::Streams::merged;
}

}  // namespace

Launcher::Launcher(Options options) : options_(std::move(options)), processes_(options_.helper_dir) {
  options_.workspace = fs::absolute(options_.workspace);
  // Now, since a patch may come before any command.
  process::trust_own_programs(options_.helper_dir);
}

Awaitable<process::Process> Launcher::start(const Command& command, process::OutputHandler on_output,
                                            const Caller& caller) {
  const bool login = command.login.value_or(options_.shell.login);
  if (login && !options_.shell.login) {
    throw ToolError("login shell is disabled by config; omit `login` or set it to false.",
                    call_error::invalid_arguments);
  }
  try {
    co_await prepare(has_sandbox() && !command.escalated, login, caller);
    const process::Turn turn = co_await process::wait_for_turn_to_start(caller.session_id, caller.stop);
    process::Launch launch = plan_launch(command, login, caller);
    co_return co_await processes_.start(std::move(launch), std::move(on_output), caller.stop);
  } catch (const boost::system::system_error&) {
    // This is how a cancellation arrives.
    throw;
  } catch (const std::exception& error) {
    throw ToolError(error.what());
  }
}

bool Launcher::is_default_shell(const fs::path& shell) {
  if (shell.empty()) return true;
  std::error_code missing;
  return shell.filename() == shell_program().filename() &&
         (!shell.has_parent_path() || shell == shell_program() ||
          // A link of the same name could be swapped between the approval and the start, so only these count.
          ((shell.parent_path() == "/bin" || shell.parent_path() == "/usr/bin") &&
           fs::equivalent(shell, shell_program(), missing)));
}

bool Launcher::lacks_unix_sockets(const Command& command) const {
  return sandbox_ && !command.escalated && !sandbox_->allows_unix_sockets();
}

const fs::path& Launcher::shell_program() {
  if (shell_program_.empty()) shell_program_ = default_shell(options_.shell, process::harness_variables());
  return shell_program_;
}

Awaitable<> Launcher::prepare(bool confined, bool login, const Caller& caller) {
  if (!plain_variables_) plain_variables_ = command_variables(process::harness_variables(), options_.environment);
  if ((sandbox_ || !confined) && (login_variables_ || !login)) co_return;

  FifoLock::Ticket ticket(preparing_);
  co_await ticket.wait(caller.stop);
  if (has_sandbox() && !sandbox_) {
    co_await process::wait_for_turn_to_start(caller.session_id, caller.stop);
    try {
      sandbox_ = co_await process::open_sandbox(processes_, options_.workspace, options_.sandbox, caller.stop);
    } catch (const std::runtime_error&) {
      // An escalated command needs the sandbox only to run the profile in, and can do without that.
      if (confined) throw;
      co_return;
    }
  }
  if (login && !login_variables_) login_variables_ = co_await capture_login(caller);
}

/// The profile runs inside the sandbox, since an earlier command may have written it or something that it reads.
Awaitable<Variables> Launcher::capture_login(const Caller& caller) {
  co_await process::wait_for_turn_to_start(caller.session_id, caller.stop);
  const Variables plain = plain_variables_.value_or(Variables());
  process::Launch launch;
  launch.streams = process::Streams::separate;
  const std::string shell = shell_program();
  const std::string printer = sandbox_ ? sandbox_->toolcell_spawn_inside() : processes_.toolcell_spawn();
  launch.plan.arguments = {shell, "-l", "-c", login_script, shell, printer, std::string(process::print_variables_flag)};
  launch.plan.variables = process::entries_of(plain);
  if (sandbox_) confine(*sandbox_, plain, launch);

  // These are bytes, which need not be UTF-8.
  std::string printed;
  const process::OutputHandler collect = [&](process::Stream stream, std::string_view bytes) {
    if (stream == process::Stream::output && printed.size() < max_login_bytes) printed += bytes;
  };
  process::Process process = co_await processes_.start(std::move(launch), collect, caller.stop);
  const auto exit_code = co_await process.wait(Clock::now() + login_timeout, caller.stop);
  auto captured = parse_printed_variables(printed);
  if (exit_code != 0 || !captured || printed.size() >= max_login_bytes) co_return plain;

  const std::string path = merge_paths(value_of(plain, "PATH"), value_of(*captured, "PATH"));
  if (!path.empty()) (*captured)["PATH"] = path;
  co_return command_variables(std::move(*captured), options_.environment);
}

void Launcher::confine(const process::Sandbox& sandbox, Variables variables, process::Launch& launch) {
  sandbox.describe_in(variables);
  launch.plan.variables = process::entries_of(variables);
  const SandboxStatus status = sandbox.confine(launch);
  if (std::exchange(reported_status_, status) != status && options_.sandbox.on_status)
    options_.sandbox.on_status(status);
}

process::Launch Launcher::plan_launch(const Command& command, bool login, const Caller& caller) {
  const bool outside = leaves_sandbox(command);
  process::Launch launch{.streams = streams_of(command)};
  auto& arguments = launch.plan.arguments;
  const bool has_default_shell = is_default_shell(command.shell);
  arguments = {has_default_shell ? shell_program().string() : command.shell};

  // What the profile set inside the sandbox may be a command's doing, and a variable such as LD_PRELOAD would run that
  // command's code outside.
  Variables variables = (login && !outside ? login_variables_ : plain_variables_).value_or(Variables());
  if (outside) {
    const auto access = sandbox_ ? sandbox_->access : process::Access::from(options_.workspace, options_.sandbox);
    const std::string login_path = login && login_variables_ ? value_of(*login_variables_, "PATH") : "";
    variables = variables_outside_sandbox(std::move(variables), login_path, access);
    if (has_default_shell && options_.sandbox.protect_trusted_files && shell_program().has_parent_path() &&
        access.can_write(shell_program())) {
      arguments.front() = default_shell({}, {});
    }
    skip_startup_files(arguments);
  }
  arguments.insert(arguments.end(), {"-c", command.script});

  // The sandbox has the workspace under its real name, which may be the only one that it has.
  const fs::path workspace = sandbox_ ? sandbox_->access.protection.projects.front() : options_.workspace;
  launch.plan.directory = command.workdir.empty() ? workspace : workspace / command.workdir;

  variables.insert_or_assign("TOOLCELL_SESSION_ID", caller.session_id);
  variables.insert_or_assign("TOOLCELL_CALL_ID", caller.call_id);
  if (sandbox_ && !outside) {
    confine(*sandbox_, std::move(variables), launch);
  } else {
    launch.plan.variables = process::entries_of(variables);
  }
  return launch;
}

}  // namespace toolcell::shell
