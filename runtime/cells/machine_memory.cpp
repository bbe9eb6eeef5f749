#include "cells/machine_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

namespace toolcell::cells {
namespace {

/// A container's own group is the root of its mount, whatever path `group` gives, so every level is tried.
std::size_t lowest_limit(std::filesystem::path folder, const std::filesystem::path& group, const char* file) {
  std::size_t lowest = SIZE_MAX;
  const auto read_limit = [&] {
    // A group without a limit has no such file, or "max" in it.
    if (std::size_t limit = 0; std::ifstream(folder / file) >> limit) lowest = std::min(lowest, limit);
  };
  read_limit();
  for (const std::filesystem::path& name : group.relative_path()) {
    folder /= name;
    read_limit();
  }
  return lowest;
}

}  // namespace

std::size_t cgroup_memory_limit(std::string_view membership, const std::filesystem::path& mount) {
  std::size_t lowest = SIZE_MAX;
  std::istringstream lines{std::string(membership)};
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (controllers.empty()) lowest = std::min(lowest, lowest_limit(mount, group, "memory.max"));
    if (controllers == "memory")
      lowest = std::min(lowest, lowest_limit(mount / "memory", group, "memory.limit_in_bytes"));
  }
  return lowest;
}

std::size_t machine_memory_bytes() {
  std::ostringstream membership;
  membership << std::ifstream("/proc/self/cgroup").rdbuf();
  const auto physical = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(physical, cgroup_memory_limit(membership.str(), "/sys/fs/cgroup"));
}

}  // namespace toolcell::cells
