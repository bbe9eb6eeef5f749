#include "worker/memory_map.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <sstream>
#include <stdexcept>
#include <string>

#include <toolcell/limits.hpp>

#include "base/file.hpp"
#include "base/process_memory.hpp"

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

std::size_t data_segment_bytes() { return ProcessStatus(::getpid()).data_bytes(); }

std::size_t used_bytes(pid_t process) {
  const ProcessStatus status(process);
  if (process != ::getpid() && !status.is_child_of(::getpid()))
    throw std::runtime_error("/proc cannot be read, or belongs to another PID namespace");
  return status.used_bytes();
}

}  // namespace toolcell::worker
