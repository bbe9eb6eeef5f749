#include "codex/metrics.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <ctime>
#include <fstream>

namespace toolcell::codex {
namespace {

const std::chrono::duration<double> start_time = std::chrono::system_clock::now().time_since_epoch();

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
}

}  // namespace

wire::Metrics process_metrics() {
  wire::Metrics metrics;
  metrics.set_process_id(static_cast<std::uint32_t>(::getpid()));
  metrics.set_process_start_time_seconds(start_time.count());
  metrics.set_cpu_seconds_total(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  metrics.set_resident_memory_bytes(resident_bytes());
  return metrics;
}

}  // namespace toolcell::codex
