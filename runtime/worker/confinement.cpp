#include "worker/confinement.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <tuple>

#include <seccomp.h>

#include <toolcell/limits.hpp>

#include "base/file.hpp"
#include "base/spawn.hpp"
#include "worker/cpu_timer.hpp"
#include "worker/memory_map.hpp"

namespace toolcell::worker {
namespace {

void check_seccomp(int result) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), "building the seccomp filter");
}

std::vector<sock_filter> compile_filter() {
  // Anything else fails rather than kills: the C library tries harmless calls that differ from version to version.
  const std::unique_ptr<void, decltype(&seccomp_release)> rules(seccomp_init(SCMP_ACT_ERRNO(EPERM)), seccomp_release);
  const auto allow = [&](int call, auto... conditions) {
    const std::array<scmp_arg_cmp, sizeof...(conditions)> all{conditions...};
    check_seccomp(seccomp_rule_add_array(rules.get(), SCMP_ACT_ALLOW, call, all.size(), all.data()));
  };
  for (const int call :
       {SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(mprotect),
        SCMP_SYS(pkey_mprotect), SCMP_SYS(futex), SCMP_SYS(getpid), SCMP_SYS(clock_gettime), SCMP_SYS(gettimeofday),
        SCMP_SYS(rt_sigreturn), SCMP_SYS(exit_group)}) {
    allow(call);
  }
#ifdef __SANITIZE_ADDRESS__
  allow(SCMP_SYS(sigaltstack));
#endif
  // Shared and stack-like mappings would not count against the memory cap.
  allow(SCMP_SYS(mmap), scmp_arg_cmp{3, SCMP_CMP_MASKED_EQ, MAP_SHARED | MAP_GROWSDOWN, 0});
  // The larger values of advice act on physical memory, such as MADV_HWPOISON.
  allow(SCMP_SYS(madvise), scmp_arg_cmp{2, SCMP_CMP_LT, 100, 0});

  const Descriptor file(check(::memfd_create("filter", MFD_CLOEXEC), "memfd_create"));
  check_seccomp(seccomp_export_bpf(rules.get(), file.get()));
  check(::lseek(file.get(), 0, SEEK_SET), "lseek");
  const std::string bytes = read_all(file.get(), "the seccomp filter", mebibyte);
  std::vector<sock_filter> filter(bytes.size() / sizeof(sock_filter));
  std::memcpy(filter.data(), bytes.data(), bytes.size());
  return filter;
}

/// Keeps to a lower limit that the harness already has.
void lower_limit(decltype(RLIMIT_DATA) resource, rlim_t most) {
  rlimit limit{};
  check(::getrlimit(resource, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  check(::setrlimit(resource, &limit), "setrlimit");
}

/// The young generation, and the collector's need to copy before it can free, come on top of the budget.
std::size_t with_slack(std::size_t budget) { return budget + std::max(32 * mebibyte, budget / 4); }

/// RLIMIT_CPU counts whole seconds only.
void kill_after_cpu_time(std::uint64_t milliseconds) {
  sigevent kill{};
  kill.sigev_notify = SIGEV_SIGNAL;
  kill.sigev_signo = SIGKILL;
  timer_t timer = make_cpu_timer(CLOCK_PROCESS_CPUTIME_ID, kill);
  itimerspec when{};
  when.it_value = {static_cast<time_t>(milliseconds / 1000), static_cast<long>(milliseconds % 1000 * 1'000'000 + 1)};
  check(::timer_settime(timer, 0, &when, nullptr), "timer_settime");
}

/// The kernel sends SIGIO when anything happens to the socket while the cell is busy. This is what stops a cell whose
/// template has died; PR_SET_PDEATHSIG would instead make that death fatal to every cell.
void exit_if_host_is_gone(int) {
  const int interrupted_errno = errno;
  if (::write(cell_socket, "", 0) < 0) ::_exit(0);
  errno = interrupted_errno;
}

/// If the machine runs out of memory, the kernel kills a cell, which fails one script, before it kills the harness.
void volunteer_for_oom_killer() {
  constexpr std::string_view most_likely = "1000";
  // A /proc that is read-only is no reason to refuse scripts.
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  std::ignore = ::write(score.get(), most_likely.data(), most_likely.size());
}

void keep_only(Descriptor socket) {
  check(::dup2(socket.release(), cell_socket), "dup2");
  close_descriptors_from(cell_socket + 1);
  check(::fcntl(cell_socket, F_SETOWN, ::getpid()), "fcntl");
  check(::fcntl(cell_socket, F_SETFL, O_ASYNC), "fcntl");
}

}  // namespace

Confinement::Confinement() : filter_(compile_filter()) {
  // Forks inherit all of these.
  lower_limit(RLIMIT_CORE, 0);
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  struct sigaction action{};
  action.sa_handler = exit_if_host_is_gone;
  action.sa_flags = SA_RESTART;
  check(::sigaction(SIGIO, &action, nullptr), "sigaction");
}

void Confinement::count_from_here() { base_bytes_ = std::max(data_segment_bytes(), used_bytes(::getpid())); }

std::size_t Confinement::cap_bytes(const protocol::CellProfile& profile) const {
  return base_bytes_ + with_slack(profile.memory_bytes);
}

void Confinement::apply(Descriptor socket, const protocol::CellProfile& profile) {
  keep_only(std::move(socket));
  volunteer_for_oom_killer();
  lower_limit(RLIMIT_DATA, cap_bytes(profile));
  kill_after_cpu_time(profile.cpu_milliseconds);
  const sock_fprog program{static_cast<unsigned short>(filter_.size()), filter_.data()};
  check(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "loading the seccomp filter");
}

}  // namespace toolcell::worker
