#pragma once

#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include <toolcell/containers.hpp>
#include <toolcell/session.hpp>

namespace toolcell::lines {

/// The containers of one client, and the lines that concern them. May be used from any thread.
class ContainerLines {
 public:
  ContainerLines(const SandboxOptions& sandbox, std::filesystem::path workspace, std::filesystem::path skill_library);

  /// Carries out a `toolcell.container.…` line, and returns its answer. Throws for one that fails.
  Json carry_out(const Json& line);

  /// As open_shell_environment.
  ShellEnvironment open(const Json& environment, SessionOptions& session);
  /// Removes the container that was made for a session, if there is one.
  void close(const ShellEnvironment& session);

  /// The tool for a `shell_call` with this environment, or none if that is the provider's to run. The session's own
  /// container, made now if need be, serves for `container_auto`, and with `run_hosted` for a provider's container.
  std::optional<Tool> shell_for(const Json& environment, ShellEnvironment& session, bool run_hosted);

 private:
  ContainerInfo create(const Json& request);
  void remember(const std::string& id);
  bool was_made_here(const std::string& id);

  std::filesystem::path workspace_;
  std::filesystem::path skill_library_;
  Containers containers_;
  std::mutex mutex_;
  /// The ids of the latest containers, also of those that are gone, since a call for one is still ours to answer.
  std::set<std::string> made_;
  std::deque<std::string> oldest_first_;
};

}  // namespace toolcell::lines
