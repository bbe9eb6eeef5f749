#pragma once

// The command line of bubblewrap.

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

#include "process/access.hpp"
#include "process/launch.hpp"

namespace toolcell::process {

/// Its own path may be hidden, and /dev is the one folder that bubblewrap always makes anew.
inline constexpr const char* toolcell_spawn_in_bubblewrap = "/dev/toolcell-spawn";

/// A `bwrap` that has been seen to work.
struct Bubblewrap {
  std::filesystem::path program{};
  /// Whether toolcell-spawn may add mounts inside, as Plan::read_only needs. An AppArmor profile can forbid that.
  bool allows_inner_mounts = false;
};

/// Builds the wrapper of a launch. Mounts are made in the order of the calls.
class BubblewrapCommand {
 public:
  BubblewrapCommand(const Bubblewrap& bubblewrap, std::filesystem::path toolcell_spawn, Launch& launch);

  void add(std::initializer_list<std::string> words);
  /// `source` is a real path, and is skipped if it does not exist. It goes by descriptor, so that a running command
  /// cannot swap a link in between our check and the mount.
  void mount(const std::filesystem::path& source, const std::filesystem::path& target, bool writable);
  void mount_system_folders();
  void mount_dev_and_proc();
  /// Covers a folder with an empty one.
  void hide(const std::filesystem::path& folder);
  /// Ends the command line. The launch's plan must have its `user` and `read_only` by now.
  void finish();

 private:
  const Bubblewrap& bubblewrap_;
  std::filesystem::path toolcell_spawn_;
  Launch& launch_;
};

/// Has a launch's program run under bubblewrap, where it sees what `access` allows and cannot change `protected_paths`.
void confine_with_bubblewrap(const Bubblewrap& bubblewrap, const std::filesystem::path& toolcell_spawn,
                             const Access& access, const std::vector<files::ProtectedPath>& protected_paths,
                             Launch& launch);

}  // namespace toolcell::process
