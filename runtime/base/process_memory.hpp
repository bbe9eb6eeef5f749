#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell {

/// The text of /proc/PID/status.
class ProcessStatus {
 public:
  /// Is empty if there is no such process.
  explicit ProcessStatus(pid_t process) {
    constexpr std::size_t max_bytes = std::size_t{1} << 20U;
    try {
      text_ = read_file(process == ::getpid() ? "/proc/self/status" : concat("/proc/", process, "/status"), max_bytes);
    } catch (const std::system_error&) {
      text_.clear();
    }
  }

  /// If /proc belongs to another PID namespace, a pid is a stranger's there. This tells.
  bool is_child_of(pid_t parent) const { return number("PPid") == static_cast<std::size_t>(parent); }

  /// The private writable memory, which is what RLIMIT_DATA counts.
  std::size_t data_bytes() const { return number("VmData").value_or(0) * 1024; }

  /// The memory that the process really takes, whatever its protection. It includes what a fork shares with its parent.
  std::size_t used_bytes() const {
    // gVisor has only VmRSS, which also counts the pages of the program's code.
    const std::size_t resident = number("RssAnon").value_or(number("VmRSS").value_or(0));
    return (resident + number("VmSwap").value_or(0) + number("VmPTE").value_or(0)) * 1024;
  }

 private:
  std::optional<std::size_t> number(std::string_view field) const {
    const auto at = text_.find(concat('\n', field, ':'));
    if (at == std::string::npos) return std::nullopt;
    return std::stoull(text_.substr(at + field.size() + 2, 32));
  }

  std::string text_;
};

}  // namespace toolcell
