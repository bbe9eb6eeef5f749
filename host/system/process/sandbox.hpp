#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/workspace.hpp>

#include "process/access.hpp"
#include "process/bubblewrap.hpp"
#include "process/launch.hpp"
#include "process/variables.hpp"

namespace toolcell::process {

/// A means of confinement that has been seen to work.
struct Backend {
  /// Nothing for Landlock.
  std::optional<Bubblewrap> bubblewrap{};
  /// Why each better one was passed over.
  std::vector<std::string> passed_over{};
};

struct Sandbox {
  /// Changes a launch so that its program runs inside, and says what holds there. It starts to watch the trusted files
  /// that the program could change. Throws std::system_error if a root has become a link.
  SandboxStatus confine(Launch& launch) const;
  /// Sets the variables that tell a program about the sandbox.
  void describe_in(Variables& variables) const;
  /// The path by which a program inside can run toolcell-spawn.
  std::filesystem::path toolcell_spawn_inside() const;
  /// With the network off, only a recent Landlock can tell a command's own Unix sockets from those outside.
  bool allows_unix_sockets() const;

  Access access{};
  Backend backend{};
  std::filesystem::path toolcell_spawn{};
};

}  // namespace toolcell::process
