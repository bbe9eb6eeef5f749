#include "footprint.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/concat.hpp"
#include "support/processes.hpp"

namespace toolcell::soak {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/// A sanitizer keeps freed memory and the history of each thread.
constexpr std::size_t slack_kib = 1 << 20;
#else
constexpr std::size_t slack_kib = 3 << 10;
#endif

std::size_t resident_kib(pid_t pid) {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream(concat("/proc/", pid, "/statm")) >> mapped >> resident;
  return resident * static_cast<std::size_t>(::getpagesize()) / 1024;
}

std::size_t entries_in(const char* folder) {
  return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(folder), {}));
}

}  // namespace

Footprint Footprint::measure() {
  ::malloc_trim(0);
  const std::vector<pid_t> descendants = testing::descendants_of(::getpid());
  Footprint footprint{.host_kib = resident_kib(::getpid()),
                      .descriptors = entries_in("/proc/self/fd"),
                      .threads = entries_in("/proc/self/task"),
                      .processes = descendants.size()};
  for (const pid_t pid : descendants) footprint.worker_kib = std::max(footprint.worker_kib, resident_kib(pid));
  return footprint;
}

bool Footprint::is_level_with(const Footprint& earlier) const {
  constexpr std::size_t idle_threads = 64;
  return host_kib <= earlier.host_kib + slack_kib && worker_kib <= earlier.worker_kib + slack_kib &&
         descriptors <= earlier.descriptors + 2 && threads <= earlier.threads + idle_threads;
}

std::string Footprint::text() const {
  return concat("host ", host_kib, " KiB, largest worker ", worker_kib, " KiB, ", descriptors, " descriptors, ",
                threads, " threads, ", processes, " processes");
}

}  // namespace toolcell::soak
