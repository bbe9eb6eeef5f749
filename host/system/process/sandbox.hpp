#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include <toolcell/workspace.hpp>

#include "process/launch.hpp"
#include "process/variables.hpp"

namespace toolcell::process {

using Paths = std::vector<std::filesystem::path>;

/// What programs need in order to run, however narrow the readable roots are.
inline constexpr std::array system_folders{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"};
/// Its own path may be hidden, and /dev is the one folder that bubblewrap always makes anew.
constexpr const char* toolcell_spawn_in_bubblewrap = "/dev/toolcell-spawn";

/// `path` without links, or nothing if it leads nowhere.
std::filesystem::path resolved(const std::filesystem::path& path);
/// The same, but throws std::runtime_error if it leads nowhere.
std::filesystem::path existing_root(const std::filesystem::path& path);

struct Mount {
  /// Has no links. If it does not exist, nothing is mounted.
  std::filesystem::path source;
  bool writable = false;
};

/// Has the launch's bubblewrap mount something. It goes by descriptor, so that a running command cannot swap a link in
/// between our check and the mount.
void add_mount(Launch& launch, const std::filesystem::path& target, const Mount& mount);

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
  /// Those of the names that are absolute. They can be read, and stay where they are, wherever that is.
  Paths read_only_roots{};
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
