#pragma once

// Child programs. Everything here belongs to one strand, on which coroutines must be run and objects destroyed. The
// waits can be cancelled as Condition::wait can.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string_view>
#include <vector>

#include "async/condition.hpp"
#include "process/launch.hpp"

namespace toolcell::process {

enum class Stream { output, errors };

/// Is given what a program prints as soon as it is read. Reading never pauses. Must not destroy the Process.
using OutputHandler = std::function<void(Stream stream, std::string_view bytes)>;

/// toolcell-spawn or its wrapper ran, and said why the program cannot.
struct StartError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Supervised;

/// A running or finished program. Destroying it before the program has ended kills that and all its descendants.
class Process {
 public:
  explicit Process(std::shared_ptr<Supervised> supervised) : supervised_(std::move(supervised)) {}
  Process(Process&&) noexcept = default;
  Process& operator=(Process&&) = delete;
  ~Process();

  /// The exit code, or 128 plus the number of a signal. By the time it is set, all output has been handed over.
  std::optional<int> exit_code() const;
  /// Waits until there is an exit code, or at most until the deadline.
  Awaitable<std::optional<int>> wait(Clock::time_point deadline, std::stop_token stop);

  /// Queues input for a terminal or pipe. What the program never reads is dropped when it ends.
  void write(std::string_view bytes);
  std::size_t queued_input() const;
  /// Whether the input is a terminal in canonical mode, which holds each line until it is complete.
  bool terminal_edits_lines() const;
  /// Closes the input pipe after what is queued.
  void close_input();

  /// Signals the program's process group.
  void signal(int number);
  /// Kills the program and all its descendants. The exit code follows.
  void kill();

 private:
  std::shared_ptr<Supervised> supervised_;
};

/// Starts programs, and owns the daemons that they leave behind. Destroying it kills them all.
class ProcessScope {
 public:
  /// toolcell-spawn is not looked for until it is needed.
  explicit ProcessScope(std::filesystem::path helper_dir = {}) : helper_dir_(std::move(helper_dir)) {}
  ProcessScope(const ProcessScope&) = delete;
  ProcessScope& operator=(const ProcessScope&) = delete;
  ~ProcessScope() { kill(); }

  /// Completes when the program is running. Throws the reason if it could not be started.
  Awaitable<Process> start(Launch launch, OutputHandler on_output, std::stop_token stop);

  /// Kills everything, and refuses to start anything more.
  void kill();
  /// The same, and completes when every descendant is gone.
  Awaitable<> close();

  const std::filesystem::path& toolcell_spawn();

 private:
  std::filesystem::path helper_dir_;
  std::filesystem::path toolcell_spawn_;
  std::vector<std::weak_ptr<Supervised>> children_;
  bool closed_ = false;
};

}  // namespace toolcell::process
