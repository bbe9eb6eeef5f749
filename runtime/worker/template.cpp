#include "worker/template.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <unordered_map>

#include "base/descriptor.hpp"
#include "base/overloaded.hpp"
#include "engine/engine.hpp"
#include "protocol/frames.hpp"
#include "protocol/packet.hpp"
#include "worker/cell.hpp"
#include "worker/confinement.hpp"
#include "worker/death.hpp"
#include "worker/memory_map.hpp"

namespace toolcell::worker {
namespace {

using protocol::control_descriptor;

Descriptor watch_child_exits() {
  sigset_t child_exit;
  sigemptyset(&child_exit);
  sigaddset(&child_exit, SIGCHLD);
  check(::sigprocmask(SIG_SETMASK, &child_exit, nullptr), "sigprocmask");
  return Descriptor(check(::signalfd(-1, &child_exit, SFD_NONBLOCK), "signalfd"));
}

std::uint64_t microseconds(const timeval& time) {
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000 + time.tv_usec);
}

class Template {
 public:
  Template() : child_exits_(watch_child_exits()) {
    // This is the self-test too, and it compiles the prelude's common paths once for all cells.
    engine_.warm_up();
    share_memory_with_forks();
    confinement_.count_from_here();
    report_deaths_of_cells();
  }

  [[noreturn]] void serve() {
    report(protocol::Ready{std::string(protocol::version)});
    while (true) {
      std::array<pollfd, 2> sources{{{control_descriptor, POLLIN, 0}, {child_exits_.get(), POLLIN, 0}}};
      check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)), "poll");
      if (sources[0].revents != 0) take_order();
      if (sources[1].revents != 0) reap();
    }
  }

 private:
  void take_order() {
    protocol::Packet packet;
    if (protocol::receive_packet(control_descriptor, packet) != 0) shut_down();
    std::visit(Overloaded{
                   [&](const protocol::Fork& order) { fork_cell(order, std::move(packet.attached)); },
                   [&](const protocol::Kill& order) { kill_cell(order); },
                   [&](const protocol::LoadStripper&) { load_stripper(); },
               },
               protocol::from_frame<protocol::Order>(packet.frame));
  }

  void fork_cell(const protocol::Fork& order, Descriptor socket) {
    const pid_t pid = ::fork();
    if (pid == 0) run_cell(engine_, confinement_, order.profile, std::move(socket));
    if (pid < 0) {
      report(protocol::ForkFailed{order.process, errno});
      return;
    }
    pids_[order.process] = pid;
    processes_[pid] = order.process;
    report(protocol::Forked{order.process, pid});
  }

  void load_stripper() {
    engine_.load_stripper();
    share_memory_with_forks();
    confinement_.count_from_here();
  }

  /// A pid cannot be reused until it is reaped, and that removes it from the table.
  void kill_cell(const protocol::Kill& order) {
    if (const auto cell = pids_.find(order.process); cell != pids_.end()) ::kill(cell->second, SIGKILL);
  }

  void reap() {
    signalfd_siginfo pending{};
    if (::read(child_exits_.get(), &pending, sizeof pending) < 0) return;
    int status = 0;
    rusage usage{};
    for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG, &usage)) > 0;) {
      const std::uint64_t process = processes_.extract(pid).mapped();
      pids_.erase(process);
      report(protocol::Exited{process, status, microseconds(usage.ru_utime) + microseconds(usage.ru_stime)});
    }
  }

  void report(const protocol::Report& message) {
    if (protocol::send_packet(control_descriptor, {.frame = protocol::to_frame(message)}) != 0) shut_down();
  }

  [[noreturn]] void shut_down() {
    for (const auto& [pid, process] : processes_) ::kill(pid, SIGKILL);
    for (const auto& [pid, process] : processes_) ::waitpid(pid, nullptr, 0);
    ::_exit(0);
  }

  Descriptor child_exits_;
  Confinement confinement_;
  engine::Engine engine_;
  std::unordered_map<std::uint64_t, pid_t> pids_;
  std::unordered_map<pid_t, std::uint64_t> processes_;
};

}  // namespace

void run_template() {
  // The harness may have left descriptors open across exec.
  close_descriptors_from(control_descriptor + 1);
  // A fixed threshold has large blocks returned to the kernel when freed, so that they stop counting against the cap.
  ::mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  Template().serve();
}

}  // namespace toolcell::worker
