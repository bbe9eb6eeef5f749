#pragma once

#include <sys/types.h>

#include <optional>

namespace toolcell::process {

/// A program and all that it starts. This process must be a subreaper, so that each orphan becomes its child.
class Descendants {
 public:
  explicit Descendants(pid_t program) : program_(program) {}

  /// Collects the children that have ended, and says whether any are left.
  bool reap();
  void signal_group(int number) const;
  /// Returns when none is left that this process has the right to kill.
  void kill_all();

  /// Is set once the program has been collected.
  std::optional<int> exit_code() const { return exit_code_; }

 private:
  /// Returns what waitpid does.
  pid_t collect(int options);

  pid_t program_;
  std::optional<int> exit_code_;
};

}  // namespace toolcell::process
