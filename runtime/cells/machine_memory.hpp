#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace toolcell::cells {

/// The lowest memory limit of the control groups in `membership` and of those above them, or SIZE_MAX if they have
/// none. `membership` is the text of /proc/self/cgroup, and `mount` stands for /sys/fs/cgroup.
std::size_t cgroup_memory_limit(std::string_view membership, const std::filesystem::path& mount);

/// The machine's memory, or the container's if that is less.
std::size_t machine_memory_bytes();

}  // namespace toolcell::cells
