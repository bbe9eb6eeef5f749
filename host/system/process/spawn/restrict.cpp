#include "process/spawn/restrict.hpp"

#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>

namespace toolcell::process {
namespace {

// From linux/landlock.h, which is newer than the headers that we build against.
namespace landlock {

constexpr long create_ruleset = 444, add_rule = 445, restrict_self = 446;
constexpr unsigned ask_version = 1;
constexpr int path_beneath = 1;

using Rights = std::uint64_t;
constexpr Rights execute = 1U << 0U, write_file = 1U << 1U, read_file = 1U << 2U, read_dir = 1U << 3U;
constexpr Rights truncate = 1U << 14U;
/// Version 3 is the first that can refuse every way of changing a file's content.
constexpr long oldest_version = 3;
constexpr Rights all_of_oldest = (truncate << 1U) - 1;
constexpr long first_version_with_scopes = 6;
constexpr std::uint64_t scope_signals = 1U << 1U;

struct Ruleset {
  Rights files;
  Rights network;
  std::uint64_t scopes;
};

struct [[gnu::packed]] PathRule {
  Rights allowed;
  std::int32_t fd;
};

}  // namespace landlock

void allow(const Descriptor& ruleset, int fd, landlock::Rights rights) {
  using namespace landlock;
  struct stat status{};
  check(::fstat(fd, &status), "fstat");
  if (!S_ISDIR(status.st_mode)) rights &= execute | write_file | read_file | landlock::truncate;
  const PathRule rule{rights, fd};
  check(::syscall(add_rule, ruleset.get(), path_beneath, &rule, 0), "cannot add a Landlock rule");
}

void allow(const Descriptor& ruleset, const std::vector<std::string>& paths, landlock::Rights rights) {
  for (const auto& path : paths) {
    if (const Descriptor opened = open_without_links(path)) allow(ruleset, opened.get(), rights);
  }
}

void restrict_files(const Plan& plan) {
  using namespace landlock;
  const long version = check(::syscall(create_ruleset, nullptr, 0, ask_version), "this kernel offers no Landlock");
  if (version < oldest_version) throw std::runtime_error("Landlock cannot protect files before Linux 6.2");

  const Ruleset handled{all_of_oldest, 0, version >= first_version_with_scopes ? scope_signals : 0};
  const Descriptor ruleset(
      static_cast<int>(check(::syscall(create_ruleset, &handled, sizeof handled, 0), "cannot make Landlock rules")));
  allow(ruleset, plan.readable, execute | read_file | read_dir);
  allow(ruleset, plan.writable, all_of_oldest);
  // Opening /dev/stdout leads to the terminal's own path.
  if (plan.switches.terminal) allow(ruleset, STDIN_FILENO, all_of_oldest);
  check(::syscall(landlock::restrict_self, ruleset.get(), 0), "cannot enforce Landlock rules");
}

/// Landlock says nothing of what else root can do, such as loading a kernel module.
void drop_capabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  check(::syscall(SYS_capset, &header, none.data()), "cannot drop capabilities");
}

/// A seccomp program, written out because linking libseccomp would need that library to be inside every sandbox.
class Filter {
 public:
  Filter() {
#ifdef __x86_64__
    constexpr std::uint32_t native = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
    constexpr std::uint32_t native = AUDIT_ARCH_AARCH64;
#endif
    // The other calling conventions number their calls differently, and would slip past the rules.
    constexpr std::uint32_t first_x32_call = 0x40000000;
    load(offsetof(seccomp_data, arch));
    add(BPF_JMP | BPF_JEQ, native, 1, 0);
    add(BPF_RET, refusal);
    load(offsetof(seccomp_data, nr));
    add(BPF_JMP | BPF_JGE, first_x32_call, 0, 1);
    add(BPF_RET, refusal);
  }

  /// Refuses a system call unless one of its arguments, under `mask`, is among `allowed`.
  void refuse(std::uint32_t call, std::size_t argument = 0, std::initializer_list<std::uint32_t> allowed = {},
              std::uint32_t mask = ~0U) {
    add(BPF_JMP | BPF_JEQ, call, 0, static_cast<std::uint8_t>((2 * allowed.size()) + 3));
    load(offsetof(seccomp_data, args) + (argument * sizeof(std::uint64_t)));
    add(BPF_ALU | BPF_AND, mask);
    for (const auto value : allowed) {
      add(BPF_JMP | BPF_JEQ, value, 0, 1);
      add(BPF_RET, SECCOMP_RET_ALLOW);
    }
    add(BPF_RET, refusal);
  }

  void install() {
    add(BPF_RET, SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    check(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "cannot install a seccomp filter");
  }

 private:
  static constexpr std::uint32_t refusal = SECCOMP_RET_ERRNO | EPERM;

  void add(std::uint16_t operation, std::uint32_t value, std::uint8_t skip_if_true = 0, std::uint8_t skip_if_not = 0) {
    code_.push_back({operation, skip_if_true, skip_if_not, value});
  }
  void load(std::size_t offset) { add(BPF_LD | BPF_ABS, static_cast<std::uint32_t>(offset)); }

  std::vector<sock_filter> code_;
};

void restrict_sockets(Sockets sockets) {
  Filter filter;
  if (sockets == Sockets::contained) {
    filter.refuse(SYS_socket, 0, {AF_INET, AF_INET6, AF_NETLINK, AF_UNIX});
    // The session keyring is inherited across every namespace.
    for (const int call : {SYS_add_key, SYS_request_key, SYS_keyctl}) filter.refuse(static_cast<std::uint32_t>(call));
  } else {
    // A Unix socket is reached by its path, whatever the namespace and however the path is mounted.
    if (sockets == Sockets::namespaced) {
      filter.refuse(SYS_socket, 0, {AF_INET, AF_INET6, AF_NETLINK});
    } else {
      filter.refuse(SYS_socket);
    }
    // One of a pair of datagram sockets could still send to any path.
    constexpr std::uint32_t type_without_flags = 0xF;
    filter.refuse(SYS_socketpair, 1, {SOCK_STREAM, SOCK_SEQPACKET}, type_without_flags);
  }
  // A ring can make sockets without a system call.
  constexpr std::uint32_t io_uring_setup = 425;
  filter.refuse(io_uring_setup);
  filter.install();
}

}  // namespace

void restrict_self(const Plan& plan) {
  const auto& switches = plan.switches;
  if (!switches.landlock && switches.sockets == Sockets::any) return;
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "cannot give up gaining privileges");
  if (switches.landlock) {
    restrict_files(plan);
    drop_capabilities();
  }
  if (switches.sockets != Sockets::any) restrict_sockets(switches.sockets);
}

}  // namespace toolcell::process
