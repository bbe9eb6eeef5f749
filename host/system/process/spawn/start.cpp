#include "process/spawn/start.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <stdexcept>

#include "base/file.hpp"
#include "base/spawn.hpp"
#include "process/spawn/landlock.hpp"
#include "process/spawn/system_calls.hpp"

namespace toolcell::process {
namespace {

/// Goes past the C library, which has two signals of its own that posix_spawn leaves ignored.
void reset_signals() {
  const std::array<std::uint64_t, 4> default_action{};
  for (int number = 1; number < NSIG; ++number) {
    ::syscall(SYS_rt_sigaction, number, default_action.data(), nullptr, sizeof(std::uint64_t));
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

void confine_self(const Plan& plan) {
  // The input is the host's own /dev/null, whose mode root could change through the descriptor.
  if (!plan.switches.terminal) {
    const Descriptor null(check(::open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
    check(::dup2(null.get(), STDIN_FILENO), "dup2");
  }
  if (plan.switches.landlock_rules) apply_landlock_rules(plan);
  restrict_system_calls(plan.switches);
}

void become_program(Plan& plan) {
  check(::setsid(), "setsid");
  // This matters only if toolcell-spawn is killed, so a platform that refuses it, as AWS Lambda does, is served.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  check(::dup2(input_fd, STDIN_FILENO), "dup2");
  check(::dup2(error_fd, STDERR_FILENO), "dup2");
  ::close(input_fd);
  ::close(error_fd);
  if (plan.switches.terminal) check(::ioctl(STDIN_FILENO, TIOCSCTTY, 0), "cannot take the terminal");
  if (plan.switches.confinement != Confinement::none) confine_self(plan);
  if (::chdir(plan.directory.c_str()) != 0) throw_errno("cannot enter " + plan.directory);
  reset_signals();
  if (plan.arguments.empty()) ::_exit(0);

  auto variables = c_strings(plan.variables);
  // execvpe would search our own PATH.
  environ = variables.data();
  ::execvp(plan.arguments.front().c_str(), c_strings(plan.arguments).data());
  environ = nullptr;
  throw_errno("cannot run " + plan.arguments.front());
}

}  // namespace

pid_t start_program(Plan& plan) {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Descriptor failure_in(ends[0]);
  Descriptor failure_out(ends[1]);

  const pid_t program = check(::fork(), "cannot make a process");
  if (program == 0) {
    try {
      become_program(plan);
    } catch (const std::exception& error) {
      write_all(failure_out.get(), error.what());
    }
    ::_exit(1);
  }

  failure_out.reset();
  for (const int stream : {input_fd, output_fd, error_fd}) ::close(stream);
  const std::string failure = read_all(failure_in.get(), "the reason for a failure", SIZE_MAX / 2);
  if (!failure.empty()) throw std::runtime_error(failure);
  return program;
}

}  // namespace toolcell::process
