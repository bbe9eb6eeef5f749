// `probe ACTION [ARGUMENT]` makes a system call that a shell cannot, on something that a test has set up, and prints
// "allowed" or "refused".

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <string>

namespace {

/// The linux/keyctl.h that we build against is not valid C++.
constexpr int keyctl_read = 11;

const sockaddr* generic(const auto& address) { return reinterpret_cast<const sockaddr*>(&address); }

/// A leading `@` stands for the abstract namespace.
sockaddr_un unix_address(const std::string& path) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  return address;
}

long connect_to_port(const std::string& port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(std::stoi(port)));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return ::connect(::socket(AF_INET, SOCK_STREAM, 0), generic(address), sizeof address);
}

long connect_to_path(const std::string& path) {
  const sockaddr_un address = unix_address(path);
  const auto length = static_cast<socklen_t>(sizeof address.sun_family + path.size());
  return ::connect(::socket(AF_UNIX, SOCK_STREAM, 0), generic(address), length);
}

long serve_and_connect(const std::string& path) {
  const sockaddr_un address = unix_address(path);
  const int server = ::socket(AF_UNIX, SOCK_STREAM, 0);
  if (server < 0) std::perror("socket");
  if (::bind(server, generic(address), sizeof address) != 0 || ::listen(server, 1) != 0) return -1;
  return connect_to_path(path);
}

long limit_process(const std::string& pid) {
  const rlimit none{0, 0};
  return ::prlimit(std::stoi(pid), RLIMIT_CORE, &none, nullptr);
}

long pin_process(const std::string& pid) {
  cpu_set_t cpus;
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return ::sched_setaffinity(std::stoi(pid), sizeof cpus, &cpus);
}

long inspect_shared_memory(const std::string& id) {
  shmid_ds status{};
  return ::shmctl(std::stoi(id), IPC_STAT, &status);
}

}  // namespace

int main(int argc, char** argv) {
  using Text = const std::string&;
  const std::map<std::string, std::function<long(Text)>> actions{
      {"connect-port", connect_to_port},
      {"connect-path", connect_to_path},
      {"serve", serve_and_connect},
      {"open-to-read", [](Text path) { return ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY); }},
      {"open-to-write", [](Text path) { return ::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_NOCTTY); }},
      {"limit", limit_process},
      {"renice", [](Text pid) { return ::setpriority(PRIO_PROCESS, static_cast<id_t>(std::stoi(pid)), 19); }},
      {"pin", pin_process},
      {"read-key", [](Text id) { return ::syscall(SYS_keyctl, keyctl_read, std::stoi(id), nullptr, 0); }},
      {"inspect-memory", inspect_shared_memory},
      {"user-namespace", [](Text) { return ::unshare(CLONE_NEWUSER); }},
  };
  if (argc < 2 || !actions.contains(argv[1])) return 2;
  const bool allowed = actions.at(argv[1])(argc > 2 ? argv[2] : "") >= 0;
  std::puts(allowed ? "allowed" : "refused");
  return allowed ? 0 : 1;
}
