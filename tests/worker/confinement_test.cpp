// Each test runs native code in a process that is confined as a cell is, as if a script had broken out of V8.

#include "worker/confinement.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <functional>

#include <gtest/gtest.h>

#include <toolcell/limits.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "worker/memory_map.hpp"
#include "worker/memory_watch.hpp"

namespace toolcell::worker {
namespace {

class Confined : public ::testing::Test {
 protected:
  void start(const std::function<long()>& attempt, std::uint64_t cpu_milliseconds = 60'000) {
    std::array<int, 2> ends{};
    check(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
    host_end_.reset(ends[0]);
    Descriptor cell_end(ends[1]);
    child_ = check(::fork(), "fork");
    if (child_ != 0) return;
    Confinement confinement;
    confinement.count_from_here();
    confinement.apply(std::move(cell_end), {.memory_bytes = 64 * mebibyte, .cpu_milliseconds = cpu_milliseconds});
    ::_exit(attempt() < 0 ? errno : 0);
  }

  int wait_status() const {
    int status = 0;
    ::waitpid(child_, &status, 0);
    return status;
  }

  /// The errno value with which `attempt` fails in there, or 0.
  int error_of(const std::function<long()>& attempt) {
    start(attempt);
    const int status = wait_status();
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  pid_t child() const { return child_; }
  Descriptor& host_end() { return host_end_; }

 private:
  Descriptor host_end_;
  pid_t child_ = 0;
};

long map(std::size_t bytes, int flags) {
  return ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0;
}

[[noreturn]] void spin() {
  for (volatile bool again = true; again;) {
  }
  std::abort();
}

TEST_F(Confined, CanUseItsSocketAndMemory) {
  EXPECT_EQ(error_of([] { return ::write(cell_socket, "x", 1); }), 0);
  EXPECT_EQ(error_of([] { return map(60 * mebibyte, MAP_PRIVATE); }), 0);
}

TEST_F(Confined, HasNoOtherDescriptor) {
  const Descriptor inherited(::open("/dev/null", O_WRONLY));
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO, inherited.get()}) {
    EXPECT_EQ(error_of([fd] { return ::write(fd, "x", 1); }), EBADF);
  }
}

TEST_F(Confined, CannotOpenAFile) {
  EXPECT_EQ(error_of([] { return ::open("/dev/null", O_RDONLY); }), EPERM);
  EXPECT_EQ(error_of([] { return ::memfd_create("file", 0); }), EPERM);
}

TEST_F(Confined, CannotMakeASocket) {
  for (const int family : {AF_INET, AF_UNIX})
    EXPECT_EQ(error_of([family] { return ::socket(family, SOCK_STREAM, 0); }), EPERM);
}

TEST_F(Confined, CannotForkOrExec) {
  EXPECT_EQ(error_of([] { return ::fork(); }), EPERM);
  EXPECT_EQ(error_of([] { return ::execl("/bin/sh", "sh", "-c", ":", nullptr); }), EPERM);
}

TEST_F(Confined, CannotSignalOrTraceAnotherProcess) {
  const pid_t test = ::getpid();
  EXPECT_EQ(error_of([test] { return ::kill(test, 0); }), EPERM);
  EXPECT_EQ(error_of([test] { return ::syscall(SYS_tgkill, test, test, 0); }), EPERM);
  EXPECT_EQ(error_of([test] { return ::fcntl(cell_socket, F_SETOWN, test); }), EPERM);
  EXPECT_EQ(error_of([] { return ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr); }), EPERM);
}

TEST_F(Confined, CannotGetPastItsMemoryCap) {
  EXPECT_EQ(error_of([] { return map(100 * mebibyte, MAP_PRIVATE); }), ENOMEM);
  EXPECT_EQ(error_of([] { return map(100 * mebibyte, MAP_SHARED); }), EPERM);
  EXPECT_EQ(error_of([] { return map(100 * mebibyte, MAP_PRIVATE | MAP_GROWSDOWN); }), EPERM);
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  EXPECT_EQ(error_of([&] { return ::setrlimit(RLIMIT_DATA, &unlimited); }), EPERM);
}

TEST_F(Confined, IsKilledIfItHidesMemoryFromTheKernelsCap) {
  MemoryWatch watch;
  start([]() -> long {
    // It goes on only when the test has seen the last block, so no delay in measuring can let it finish.
    for (char go = 0; ::read(cell_socket, &go, 1) == 1;) {
      void* block = ::mmap(nullptr, 4 * mebibyte, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (block == MAP_FAILED) return -1;
      std::memset(block, 1, 4 * mebibyte);
      if (::mprotect(block, 4 * mebibyte, PROT_READ) != 0 || ::write(cell_socket, "x", 1) != 1) return -1;
    }
    return 0;
  });
  const std::size_t base = used_bytes(::getpid());
  watch.add(child(), base, base + 96 * mebibyte);
  int blocks = 0;
  for (char done = 0; blocks < 128 && ::send(host_end().get(), "x", 1, MSG_NOSIGNAL) == 1; ++blocks) {
    if (::read(host_end().get(), &done, 1) != 1) break;
    watch.measure();
  }
  host_end().reset();
  wait_status();
  EXPECT_TRUE(watch.remove(child()));
  EXPECT_GE(blocks, 23);
  EXPECT_LT(blocks, 128);
}

TEST_F(Confined, IsTheKernelsFirstChoiceWhenMemoryRunsOut) {
  start([]() -> long {
    char byte = 0;
    return ::write(cell_socket, "x", 1) + ::read(cell_socket, &byte, 1);
  });
  char started = 0;
  ASSERT_EQ(::read(host_end().get(), &started, 1), 1);
  EXPECT_EQ(read_file(concat("/proc/", child(), "/oom_score_adj"), 100), "1000\n");
  host_end().reset();
  wait_status();
}

TEST_F(Confined, IsKilledAtItsCpuLimit) {
  start([]() -> long { spin(); }, 20);
  const int status = wait_status();
  EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

TEST_F(Confined, EndsWhenTheHostGoesEvenIfItIsBusy) {
  start([]() -> long {
    if (::write(cell_socket, "x", 1) == 1) spin();
    return -1;
  });
  char started = 0;
  ASSERT_EQ(::read(host_end().get(), &started, 1), 1);
  host_end().reset();
  const int status = wait_status();
  EXPECT_FALSE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << "it ran on until its CPU limit";
}

}  // namespace
}  // namespace toolcell::worker
