#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"

namespace toolcell {

/// The text of /proc/PID/status.
class ProcessStatus {
 public:
  /// Is empty if there is no such process.
  explicit ProcessStatus(pid_t process)
      : text_(text_of(process == ::getpid() ? "/proc/self/status" : concat("/proc/", listed_pid(process), "/status"))) {
  }

  /// Detects a pid that has been reaped and given to an unrelated process.
  bool is_child_of(pid_t parent) const { return number("PPid") == listed_pid(parent); }

  /// The private writable memory, which is what RLIMIT_DATA counts.
  std::size_t data_bytes() const { return number("VmData").value_or(0) * 1024; }

  /// The memory that the process really takes, whatever its protection. It includes what a fork shares with its parent.
  std::size_t used_bytes() const {
    // gVisor has only VmRSS, which also counts the pages of the program's code.
    const std::size_t resident = number("RssAnon").value_or(number("VmRSS").value_or(0));
    return (resident + number("VmSwap").value_or(0) + number("VmPTE").value_or(0)) * 1024;
  }

 private:
  static std::string text_of(const std::string& path) {
    constexpr std::size_t max_bytes = std::size_t{1} << 20U;
    try {
      return read_file(path, max_bytes);
    } catch (const std::system_error&) {
      return "";
    }
  }

  static std::optional<std::size_t> number_in(const std::string& text, std::string_view field) {
    const auto at = text.find(concat('\n', field, ':'));
    if (at == std::string::npos) return std::nullopt;
    return std::stoull(text.substr(at + field.size() + 2, 32));
  }

  /// /proc may belong to an outer PID namespace, where a process has another pid. A pidfd tells which. 0 if unknown.
  static std::size_t listed_pid(pid_t process) {
    std::error_code missing;
    if (std::filesystem::read_symlink("/proc/self", missing).native() == std::to_string(::getpid()))
      return static_cast<std::size_t>(process);
    constexpr long pidfd_open = 434;
    const Descriptor pidfd(static_cast<int>(::syscall(pidfd_open, process, 0)));
    return pidfd ? number_in(text_of(concat("/proc/self/fdinfo/", pidfd.get())), "Pid").value_or(0) : 0;
  }

  std::optional<std::size_t> number(std::string_view field) const { return number_in(text_, field); }

  std::string text_;
};

}  // namespace toolcell
