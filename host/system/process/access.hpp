#pragma once

#include <array>
#include <filesystem>
#include <optional>

#include <toolcell/workspace.hpp>

#include "files/paths.hpp"
#include "files/protection.hpp"

namespace toolcell::process {

using files::existing_path;
using files::is_within_any;
using files::Paths;

/// What programs need in order to run, however narrow the readable roots are.
inline constexpr std::array system_folders{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"};
/// The only devices of the host's that commands can open.
inline constexpr std::array common_devices{"/dev/null",   "/dev/zero",    "/dev/full",
                                           "/dev/random", "/dev/urandom", "/dev/tty"};
/// Often a link into /run.
inline constexpr const char* resolver_file = "/etc/resolv.conf";

/// `path` without links. Throws std::runtime_error if it does not exist.
std::filesystem::path existing_root(const std::filesystem::path& path);

/// What sandboxed commands may reach. The links in a root are followed once, when this is made, and never again.
struct Access {
  /// Throws std::runtime_error if a root does not exist.
  static Access from(const std::filesystem::path& workspace, const SandboxOptions& options);

  /// Whether commands can change what is at `path`, or where it leads.
  bool can_write(const std::filesystem::path& path) const;

  /// Its `projects` are the workspace and then the writable roots, whatever the mode.
  files::ProtectionRules protection{};
  bool narrowed = false;
  Paths readable{};
  Paths writable{};
  bool network = false;
  /// The user whom commands run as, if that is not the harness's.
  std::optional<files::Owner> owner{};
  /// The session's own temporary folder, if it has one. Whoever makes the folder sets this.
  std::filesystem::path private_tmp{};
};

}  // namespace toolcell::process
