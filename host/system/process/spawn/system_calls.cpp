#include "process/spawn/system_calls.hpp"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace toolcell::process {
namespace {

// The same on every architecture, but newer than the headers that we build against.
constexpr long io_uring_setup = 425, clone3 = 435, openat2 = 437, quotactl_fd = 443, fchmodat2 = 452;
constexpr long setxattrat = 463, removexattrat = 466, file_setattr = 469;

/// A comparison of 32 bits of a system call's arguments.
struct ArgumentTest {
  std::size_t offset;
  std::uint32_t mask;
  std::uint32_t value;
  bool equal;
};

struct Argument {
  std::size_t index;
  bool upper_half = false;

  ArgumentTest is(std::uint64_t value) const { return {offset(), ~0U, static_cast<std::uint32_t>(value), true}; }
  ArgumentTest is_not(std::uint32_t value, std::uint32_t mask = ~0U) const { return {offset(), mask, value, false}; }
  ArgumentTest has(std::uint32_t bits) const { return {offset(), bits, bits, true}; }
  std::size_t offset() const { return offsetof(seccomp_data, args) + (index * 8) + (upper_half ? 4 : 0); }
};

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
    fail_with(EPERM);
    load(offsetof(seccomp_data, nr));
    add(BPF_JMP | BPF_JGE, first_x32_call, 0, 1);
    fail_with(EPERM);
  }

  void refuse(std::initializer_list<long> calls, std::uint32_t error = EPERM) {
    for (const long call : calls) {
      add(BPF_JMP | BPF_JEQ, static_cast<std::uint32_t>(call), 0, 1);
      fail_with(error);
    }
  }

  /// Refuses a call if all of the tests hold.
  void refuse_if(long call, const std::vector<ArgumentTest>& tests) {
    constexpr std::size_t test_length = 3;
    std::size_t left = test_length * tests.size();
    add(BPF_JMP | BPF_JEQ, static_cast<std::uint32_t>(call), 0, left + 2);
    for (const ArgumentTest& test : tests) {
      left -= test_length;
      load(test.offset);
      add(BPF_ALU | BPF_AND, test.mask);
      add(BPF_JMP | BPF_JEQ, test.value, test.equal ? 0 : left + 1, test.equal ? left + 1 : 0);
    }
    fail_with(EPERM);
    load(offsetof(seccomp_data, nr));
  }

  void install() {
    add(BPF_RET, SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<unsigned short>(code_.size()), code_.data()};
    check(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "cannot install a seccomp filter");
  }

 private:
  void add(std::uint16_t operation, std::uint32_t value, std::size_t skip_if_true = 0, std::size_t skip_if_not = 0) {
    code_.push_back(
        {operation, static_cast<std::uint8_t>(skip_if_true), static_cast<std::uint8_t>(skip_if_not), value});
  }
  void load(std::size_t offset) { add(BPF_LD | BPF_ABS, static_cast<std::uint32_t>(offset)); }
  void fail_with(std::uint32_t error) { add(BPF_RET, SECCOMP_RET_ERRNO | error); }

  std::vector<sock_filter> code_;
};

/// What no namespace contains.
void protect_the_kernel(Filter& filter) {
  // The session keyring is inherited across every namespace.
  filter.refuse({SYS_add_key, SYS_request_key, SYS_keyctl});
  // Depending on the kernel's settings, these watch the whole machine without any capability.
  filter.refuse({SYS_syslog, SYS_bpf, SYS_perf_event_open, SYS_fanotify_init, SYS_quotactl, quotactl_fd});
  // A ring can make sockets and change files without a system call.
  filter.refuse({io_uring_setup});
  // In a user namespace of its own a command could mount the cgroups, which root may write.
  for (const long call : {SYS_unshare, SYS_clone}) filter.refuse_if(call, {Argument{0}.has(CLONE_NEWUSER)});
  // A filter cannot read the flags of clone3. With this error, the C library uses clone.
  filter.refuse({clone3}, ENOSYS);
  // These type into a terminal, paste from the console, and load a driver.
  for (const unsigned request : std::initializer_list<unsigned>{TIOCSTI, TIOCLINUX, TIOCSETD})
    filter.refuse_if(SYS_ioctl, {Argument{1}.is(request)});
}

void restrict_sockets(Filter& filter, const Plan::Switches& switches) {
  const Argument family{0};
  std::vector<ArgumentTest> other_families;
  // A network namespace contains these.
  if (switches.confinement == Confinement::bubblewrap)
    other_families = {family.is_not(AF_INET), family.is_not(AF_INET6), family.is_not(AF_NETLINK)};
  // A Unix socket is reached by its path, whatever the namespace and however the path is mounted.
  if (switches.unix_sockets) other_families.push_back(family.is_not(AF_UNIX));
  filter.refuse_if(SYS_socket, other_families);
  filter.refuse_if(SYS_socketpair, {family.is_not(AF_UNIX)});
  if (switches.unix_sockets) return;
  // One of a pair of datagram sockets could still send to any path.
  constexpr std::uint32_t without_flags = 0xF;
  const Argument type{1};
  filter.refuse_if(SYS_socketpair,
                   {type.is_not(SOCK_STREAM, without_flags), type.is_not(SOCK_SEQPACKET, without_flags)});
}

/// Without namespaces. A filter cannot tell whose process an id names, so only 0, for the caller itself, is allowed.
void protect_other_processes(Filter& filter) {
  for (const bool upper_half : {false, true})
    filter.refuse_if(SYS_prlimit64, {Argument{0}.is_not(0), Argument{2, upper_half}.is_not(0)});
  for (const long call : {SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler})
    filter.refuse_if(call, {Argument{0}.is_not(0)});
  // These can also name every process of the user.
  constexpr std::uint32_t ioprio_who_user = 3;
  filter.refuse_if(SYS_setpriority, {Argument{0}.is(PRIO_USER)});
  filter.refuse_if(SYS_ioprio_set, {Argument{0}.is(ioprio_who_user)});
  for (const long call : {SYS_setpriority, SYS_ioprio_set}) filter.refuse_if(call, {Argument{1}.is_not(0)});
  // System V objects and message queues have no path for Landlock to go by.
  filter.refuse({SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget,
                 SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink});
}

/// Landlock has no rights for a file's mode, owner, times and attributes.
void protect_metadata(Filter& filter) {
  filter.refuse({SYS_fchmod, SYS_fchmodat, fchmodat2, SYS_fchown, SYS_fchownat, SYS_utimensat, SYS_setxattr,
                 SYS_lsetxattr, SYS_fsetxattr, setxattrat, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr,
                 removexattrat, file_setattr});
#ifdef __x86_64__
  filter.refuse({SYS_chmod, SYS_chown, SYS_lchown, SYS_utime, SYS_utimes, SYS_futimesat});
#endif
  for (const auto request : {FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR})
    filter.refuse_if(SYS_ioctl, {Argument{1}.is(request)});
}

/// Any user of the machine could run such a file of root's, and be root outside the sandbox.
void refuse_set_user_id_files(Filter& filter) {
  const auto refuse_mode = [&](long call, std::size_t mode) { filter.refuse_if(call, {Argument{mode}.has(S_ISUID)}); };
  const auto refuse_opening = [&](long call, std::size_t flags) {
    // The mode means nothing, and may hold anything, unless a file is made.
    for (const std::uint32_t making : std::initializer_list<std::uint32_t>{O_CREAT, O_TMPFILE})
      filter.refuse_if(call, {Argument{flags}.has(making), Argument{flags + 1}.has(S_ISUID)});
  };
  refuse_mode(SYS_fchmod, 1);
  for (const long call : std::initializer_list<long>{SYS_fchmodat, fchmodat2, SYS_mknodat}) refuse_mode(call, 2);
  refuse_opening(SYS_openat, 2);
#ifdef __x86_64__
  for (const long call : {SYS_chmod, SYS_creat, SYS_mknod}) refuse_mode(call, 1);
  refuse_opening(SYS_open, 1);
#endif
  // A filter cannot read its mode. With this error, programs use openat.
  filter.refuse({openat2}, ENOSYS);
}

}  // namespace

void restrict_system_calls(const Plan::Switches& switches) {
  Filter filter;
  protect_the_kernel(filter);
  if (!switches.network) restrict_sockets(filter, switches);
  if (switches.confinement == Confinement::landlock) protect_other_processes(filter);
  if (!switches.may_change_metadata) protect_metadata(filter);
  if (::geteuid() == 0) refuse_set_user_id_files(filter);
  filter.install();
}

}  // namespace toolcell::process
