#pragma once

#include <memory>
#include <string>
#include <vector>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

#include <toolcell/tool.hpp>

#include "shell/options.hpp"

namespace toolcell::shell {

/// One session's commands. Nothing is tried out or started before the first of them.
///
/// It may be made, asked for its tools and destroyed on any thread. All else, the tools' handlers and intents included,
/// must run on `strand`, which it never blocks.
class Shell {
 public:
  Shell(boost::asio::any_io_executor strand, Options options);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  /// Has the strand kill everything, and does not wait.
  ~Shell();

  /// `exec_command`, `write_stdin` and `shell`. They may outlive this object, and then refuse to run anything.
  ///
  /// A handler runs a call with `require_escalated` outside the sandbox: policy comes before it. A cancelled call
  /// throws `operation_aborted`, and kills its command unless that has been given a `session_id`.
  std::vector<Tool> tools() const;

  /// Kills every command and refuses new ones. Completes when no descendant is left.
  boost::asio::awaitable<void> close();

 private:
  struct State;
  boost::asio::any_io_executor strand_;
  std::shared_ptr<State> state_;
};

struct SandboxReport {
  bool works = false;
  /// The back end in use, why any better one is not, and its warnings; or why commands cannot run.
  std::string text{};
  /// As in SandboxStatus.
  bool hides_state_folder = true;
};

/// Runs a real command as a session with these options would. Unless the mode is `read_only`, the command makes a file
/// in the workspace and removes it again.
boost::asio::awaitable<SandboxReport> check_sandbox(Options options);

}  // namespace toolcell::shell
