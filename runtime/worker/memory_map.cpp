#include "worker/memory_map.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <sstream>
#include <string>

#include <toolcell/limits.hpp>

#include "base/file.hpp"

namespace toolcell::worker {

void share_memory_with_forks() {
  std::istringstream maps(read_file("/proc/self/maps", mebibyte));
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  for (std::string rest; maps >> std::hex >> start >> dash >> end && std::getline(maps, rest);) {
    // The kernel refuses this for its own few mappings, which were never marked.
    ::madvise(reinterpret_cast<void*>(start), end - start,
              MADV_DOFORK);  // NOLINT(performance-no-int-to-ptr): from text
  }
}

std::size_t data_segment_bytes() {
  const std::string status = read_file("/proc/self/status", mebibyte);
  constexpr std::string_view field = "VmData:";
  return std::stoull(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace toolcell::worker
