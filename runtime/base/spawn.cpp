#include "base/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>

#include <array>
#include <climits>
#include <csignal>
#include <filesystem>

namespace toolcell {

Descriptor duplicate(int fd, int lowest) {
  return Descriptor(check(::fcntl(fd, F_DUPFD_CLOEXEC, lowest), "cannot duplicate a descriptor"));
}

std::pair<Descriptor, Descriptor> socket_pair(int type) {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void close_descriptors_from(int first) {
  // The same on every architecture, but newer than the C library's headers. gVisor refuses a higher end of the range.
  constexpr long close_range = 436;
  if (::syscall(close_range, first, INT_MAX, 0) == 0) return;
  // Linux lacks the call before 5.9, and some containers refuse it.
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    open.push_back(std::stoi(entry.path().filename()));
  for (const int fd : open) {
    if (fd >= first) ::close(fd);
  }
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn_program(std::vector<std::string> arguments, std::vector<int> descriptors) {
  // A descriptor below `count` could be overwritten by an earlier dup2, so it is moved out of that range.
  const int count = static_cast<int>(descriptors.size());
  std::vector<Descriptor> moved;
  for (int& fd : descriptors) {
    if (fd < count) fd = moved.emplace_back(duplicate(fd, count)).get();
  }
  const auto argv = c_strings(arguments);
  const std::array<char*, 1> no_variables{};

  sigset_t all;
  sigset_t none;
  ::sigfillset(&all);
  ::sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &all);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);

  int error = 0;
  for (int target = 0; const int fd : descriptors) {
    if (error == 0) error = ::posix_spawn_file_actions_adddup2(&actions, fd, target++);
  }
  pid_t pid = 0;
  if (error == 0) error = ::posix_spawn(&pid, argv.front(), &actions, &attributes, argv.data(), no_variables.data());
  ::posix_spawn_file_actions_destroy(&actions);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + arguments.front());
  return pid;
}

}  // namespace toolcell
