#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include <toolcell/containers.hpp>

#include "process/container_sandbox.hpp"
#include "process/process.hpp"
#include "shell/launcher.hpp"

namespace toolcell::containers {

/// One container, from its start until it has ended and can only say why. It belongs to one strand. The settings, and
/// the arguments of its coroutines, must outlive their use.
class Container {
 public:
  explicit Container(const ContainerSettings& settings) : settings_(settings), processes_(settings.helper_dir) {}

  /// Throws the reason if it cannot be made.
  Awaitable<> start(const ContainerOptions& options);
  /// Ends the container when its time is up or its init process dies, and completes when its processes are gone.
  Awaitable<> watch();
  /// Ends it as deleted, unless it has ended, and completes when nothing of it is left.
  Awaitable<> close();

  /// Why it cannot be used, if it cannot. This expires it if its time is up, whether or not watch() has noticed.
  const std::optional<ToolError>& ending();
  bool is_ready() { return !ending() && data_; }
  const ContainerInfo& info() const { return info_; }

  // These two count as activity.
  Awaitable<Json> run(const shell::ActionRequest& request, const shell::Caller& caller);
  /// /mnt/data, which stays in memory for as long as the result is held.
  std::shared_ptr<const Descriptor> open_data();

 private:
  Awaitable<process::Process> start_command(const shell::Command& command, process::OutputHandler on_output,
                                            const shell::Caller& caller);
  std::chrono::milliseconds life_left() const;
  std::chrono::milliseconds idle_time_left() const;
  void end(std::string_view how, const char* code);

  const ContainerSettings& settings_;
  ContainerInfo info_;
  process::ProcessScope processes_;
  process::ContainerSandbox sandbox_;
  std::optional<process::Process> init_;
  std::shared_ptr<const Descriptor> data_;
  int running_calls_ = 0;
  std::optional<ToolError> ending_;
};

}  // namespace toolcell::containers
