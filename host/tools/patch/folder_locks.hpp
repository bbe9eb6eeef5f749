#pragma once

#include <filesystem>
#include <stop_token>
#include <vector>

#include "base/descriptor.hpp"
#include "files/paths.hpp"

namespace toolcell::patch {

/// Makes patches to the same files take turns, whichever session or process they come from. It locks the files' folders
/// with flock(2), since a patch replaces the files themselves. A folder that cannot be locked, as on NFS, is skipped.
class FolderLocks {
 public:
  /// Waits for the locks. `targets` are real paths. Throws ToolError if `stop` is requested, or if the wait is long.
  FolderLocks(const std::filesystem::path& workspace, const files::Paths& targets, const std::stop_token& stop);

 private:
  std::vector<Descriptor> held_;
};

/// Throws the ToolError of a cancelled call, if `stop` has been requested.
void throw_if_cancelled(const std::stop_token& stop);

}  // namespace toolcell::patch
