#pragma once

// A sandbox that lasts, for containers: its programs share one set of namespaces, and one file system in memory.

#include <cstddef>
#include <filesystem>
#include <map>

#include "process/bubblewrap.hpp"

namespace toolcell::process {

struct ContainerLayout {
  Bubblewrap bubblewrap{};
  std::filesystem::path toolcell_spawn{};
  /// Empty folders to write in, each of `folder_bytes`, beside /tmp and /dev/shm. Programs start in the first.
  Paths scratch{};
  std::size_t folder_bytes = 0;
  /// What can be read beside the system's folders: for each path inside, the one outside, which has no links.
  std::map<std::filesystem::path, std::filesystem::path> readable{};
  /// Paths without links that are to be empty if they lie below a system folder.
  Paths hidden{};
};

class ContainerSandbox {
 public:
  /// What starts the init process. The sandbox lasts for as long as that runs. Throws std::system_error.
  Launch plan(const ContainerLayout& layout);

  /// The first scratch folder, for the *at calls. Can be had once, after the init process has started.
  Descriptor take_folder();

  /// Changes a launch so that its program runs inside, and whatever that leaves running goes on.
  void confine(Launch& launch) const;

 private:
  Descriptor socket_;
  std::filesystem::path directory_;
};

}  // namespace toolcell::process
