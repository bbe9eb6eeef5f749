#include "worker/memory_map.hpp"

#include <sys/mman.h>

#include <sstream>
#include <string>

#include <toolcell/limits.hpp>

#include "base/file.hpp"

namespace toolcell::worker {

void share_memory_with_forks() {
  std::istringstream maps(read_file("/proc/self/maps", mebibyte));
  void* start = nullptr;
  void* end = nullptr;
  char dash = 0;
  for (std::string rest; maps >> start >> dash >> end && std::getline(maps, rest);) {
    // The kernel refuses this for its own few mappings, which were never marked.
    ::madvise(start, static_cast<std::size_t>(static_cast<char*>(end) - static_cast<char*>(start)), MADV_DOFORK);
  }
}

std::size_t data_segment_bytes() {
  const std::string status = read_file("/proc/self/status", mebibyte);
  constexpr std::string_view field = "VmData:";
  return std::stoull(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace toolcell::worker
