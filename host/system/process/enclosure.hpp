#pragma once

// A sandbox that lasts, for containers: its programs share one set of namespaces, and one file system in memory.

#include <cstddef>
#include <filesystem>
#include <map>

#include "process/launch.hpp"
#include "process/sandbox.hpp"

namespace toolcell::process {

struct Layout {
  std::filesystem::path bubblewrap{};
  std::filesystem::path toolcell_spawn{};
  /// Empty folders to write in, each of `folder_bytes`, beside /tmp and /dev/shm. Programs start in the first.
  Paths scratch{};
  std::size_t folder_bytes = 0;
  /// What can be read beside the system's folders: for each path inside, the one outside, which has no links.
  std::map<std::filesystem::path, std::filesystem::path> readable{};
  /// Paths without links that are to be empty if they lie below a system folder.
  Paths hidden{};
};

class Enclosure {
 public:
  /// What starts the resident. The enclosure lasts for as long as that runs. Throws std::system_error.
  Launch plan(const Layout& layout);

  /// The first scratch folder, for the *at calls. Can be had once, after the resident has started.
  Descriptor take_folder();

  /// Changes a launch so that its program runs inside, and whatever that leaves running goes on.
  void admit(Launch& launch) const;

 private:
  Descriptor entrance_;
  std::filesystem::path directory_;
};

}  // namespace toolcell::process
