#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <toolcell/workspace.hpp>

#include "process/launch.hpp"
#include "process/variables.hpp"

namespace toolcell::process {

using Paths = std::vector<std::filesystem::path>;

/// Whether `path` is one of `roots` or below one, going by the names alone.
bool is_within(const std::filesystem::path& path, const Paths& roots);

/// What sandboxed commands may reach. Links are followed once, when this is made, and never again.
struct Access {
  /// Throws std::runtime_error if a root does not exist.
  static Access from(const std::filesystem::path& workspace, const SandboxOptions& options);

  /// Whether commands can change what is at `path`, or where it leads.
  bool can_write(const std::filesystem::path& path) const;

  /// The workspace and the writable roots, whatever the mode.
  Paths projects{};
  bool narrowed = false;
  Paths readable{};
  Paths writable{};
  std::vector<std::string> read_only_names{};
  bool network = false;
  /// The session's own temporary folder, if it has one. Whoever makes the folder sets this.
  std::filesystem::path private_tmp{};
};

/// A means of confinement that has been seen to work.
struct Backend {
  /// Empty for Landlock.
  std::filesystem::path bubblewrap{};
  /// Why each better one was passed over.
  std::vector<std::string> passed_over{};
};

struct Sandbox {
  /// Changes a launch so that its program runs inside. Throws std::system_error if a root has become a link.
  void confine(Launch& launch) const;
  /// Sets the variables that tell a program about the sandbox.
  void describe_in(Variables& variables) const;
  /// The path by which a program inside can run toolcell-spawn.
  std::filesystem::path toolcell_spawn_inside() const;

  Access access{};
  Backend backend{};
  std::filesystem::path toolcell_spawn{};
};

}  // namespace toolcell::process
