#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include <toolcell/containers.hpp>
#include <toolcell/session.hpp>

namespace toolcell::lines {

/// Where one session's `shell` runs.
struct SessionShell {
  /// What the session was opened with.
  ShellEnvironment declared{};
  /// Whether a call has asked for the session's container though none was declared.
  bool is_wanted = false;
  /// The first such call to run makes it, on its own thread and with `making` locked.
  std::string made_id{};
  std::mutex making{};

  bool uses_container() const { return declared.tool || is_wanted; }
  /// The container that goes with the session, or an empty id. No call of the session's may be running.
  std::string own_container() const { return declared.created ? declared.container_id : made_id; }
};

/// The containers of one client, and the lines that concern them. May be used from any thread.
class ContainerLines {
 public:
  ContainerLines(const SandboxOptions& sandbox, std::filesystem::path workspace, std::filesystem::path skill_library);

  /// Carries out a `toolcell.container.…` line, and returns its answer. Throws for one that fails.
  Json carry_out(const Json& line);

  /// As open_shell_environment.
  ShellEnvironment open(const Json& environment, SessionOptions& session);
  /// Does nothing if the container has gone, or the id is empty.
  void remove(const std::string& id);

  /// The tool for a `shell_call` with this environment, or none if that is the provider's to run. The session's own
  /// container serves for `container_auto`, and with `run_hosted` for a provider's container. Never waits for one.
  std::optional<Tool> shell_for(const Json& environment, const std::shared_ptr<SessionShell>& session, bool run_hosted);

 private:
  ContainerInfo create(const Json& request);
  std::string make_once(SessionShell& session, const Json& request);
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
