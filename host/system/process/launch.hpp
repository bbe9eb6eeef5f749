#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "process/plan.hpp"

namespace toolcell::process {

/// What a program's standard streams are connected to.
enum class Streams {
  /// No input, and one pipe for output and errors, which keeps their order.
  merged,
  /// No input, and a pipe each.
  separate,
  /// Three pipes. Not for a confined program.
  piped,
  /// A terminal of 80 by 24.
  terminal,
};

struct Launch {
  Plan plan{};
  Streams streams = Streams::merged;
  /// If not empty, this is started in place of toolcell-spawn, and must run it.
  std::vector<std::string> wrapper{};
  /// The wrapper gets these as `first_wrapper_fd` and up.
  std::vector<Descriptor> wrapper_descriptors{};
  /// If set, this is the input, in place of none.
  Descriptor input{};
  /// If set, toolcell-spawn is forked by the container's init process behind this socket, and is no child of ours.
  std::optional<int> container_socket{};
};

/// The library's side of a toolcell-spawn that waits for its plan. Streams that the Launch has not asked for are empty.
struct Launched {
  /// 0 in a container.
  pid_t pid = 0;
  /// Becomes readable when `pid` can be collected. There is none in a container, or if the platform lacks pidfds.
  Descriptor pidfd{};
  Descriptor control{};
  Descriptor input{};
  Descriptor output{};
  Descriptor errors{};
  /// The program's end of `input`. While this is open, writing cannot raise SIGPIPE and a terminal cannot hang up.
  Descriptor input_peer{};
};

/// Throws std::system_error.
Launched launch_supervisor(const Launch& launch, const std::filesystem::path& toolcell_spawn);

}  // namespace toolcell::process
