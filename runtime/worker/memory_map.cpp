#include "worker/memory_map.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <optional>
#include <sstream>
#include <string>

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::worker {
namespace {

/// The number in a field of /proc/PID/status.
std::optional<std::size_t> number_in(const std::string& status, std::string_view field) {
  const auto at = status.find(concat('\n', field, ':'));
  if (at == std::string::npos) return std::nullopt;
  return std::stoull(status.substr(at + field.size() + 2));
}

}  // namespace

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
  return number_in(read_file("/proc/self/status", mebibyte), "VmData").value_or(0) * 1024;
}

std::size_t used_bytes(pid_t process) {
  try {
    const bool is_self = process == ::getpid();
    const std::string status =
        read_file(is_self ? "/proc/self/status" : concat("/proc/", process, "/status"), mebibyte);
    // If /proc belongs to another PID namespace, that number is a stranger's.
    if (!is_self && number_in(status, "PPid") != static_cast<std::size_t>(::getpid())) return 0;
    // gVisor has only VmRSS, which also counts the pages of V8's own code.
    const auto resident = number_in(status, "RssAnon").value_or(number_in(status, "VmRSS").value_or(0));
    return (resident + number_in(status, "VmSwap").value_or(0) + number_in(status, "VmPTE").value_or(0)) * 1024;
  } catch (const std::system_error&) {
    return 0;
  }
}

}  // namespace toolcell::worker
