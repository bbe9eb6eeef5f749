#include "process/spawn/container_init.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::process {
namespace {

/// Leaves every other signal at its default, which is what keeps it from reaching process 1 from inside.
Descriptor watch_children() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  return Descriptor(check(::signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

/// Also wakes a supervisor that its command has stopped, which could otherwise never be told to kill.
void collect_children() {
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0;) {
    // Every program has a session of its own, so only supervisors share ours.
    if (WIFSTOPPED(status) && ::getsid(child) == ::getsid(0)) ::kill(child, SIGCONT);
  }
}

}  // namespace

Role serve_as_container_init(const Plan& plan) {
  const Descriptor signals = watch_children();
  const Descriptor directory(check(::open(plan.directory.c_str(), O_PATH | O_CLOEXEC), plan.directory.c_str()));
  send_descriptors(input_fd, std::array{directory.get()});
  write_all(control_fd, concat(started_report, '\n'));

  while (true) {
    std::array<pollfd, 3> sources{{{control_fd, POLLIN, 0}, {signals.get(), POLLIN, 0}, {input_fd, POLLIN, 0}}};
    ::poll(sources.data(), sources.size(), -1);
    if (sources[0].revents || (sources[2].revents & POLLHUP)) return Role::init;
    if (signalfd_siginfo signal{}; sources[1].revents && ::read(signals.get(), &signal, sizeof signal) > 0) {
      collect_children();
    }

    // Ours are all open, so those that arrive have higher numbers and none is overwritten before its turn.
    const std::vector<Descriptor> descriptors = receive_descriptors(input_fd);
    if (descriptors.size() != first_wrapper_fd) continue;
    const pid_t child = ::fork();
    if (child < 0) ::dprintf(descriptors[start_error_fd].get(), "the container cannot make another process\n");
    if (child != 0) continue;
    for (int target = 0; const Descriptor& descriptor : descriptors) check(::dup2(descriptor.get(), target++), "dup2");
    return Role::supervisor;
  }
}

}  // namespace toolcell::process
