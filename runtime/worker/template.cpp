#include "worker/template.hpp"

#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <unordered_map>
#include <utility>

#include <v8-initialization.h>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "base/overloaded.hpp"
#include "base/spawn.hpp"
#include "base/ulimits.hpp"
#include "engine/engine.hpp"
#include "protocol/frames.hpp"
#include "protocol/packet.hpp"
#include "worker/cell.hpp"
#include "worker/confinement.hpp"
#include "worker/fatal_errors.hpp"
#include "worker/memory_map.hpp"
#include "worker/memory_watch.hpp"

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

/// V8 assumes nearly 1 MiB of stack. With less, deep recursion would crash where it should throw a RangeError.
void fit_v8_to_the_stack() {
  constexpr rlim_t assumed_kib = 984;
  // For the frames below the script's, and for ICU's and V8's own above them.
  constexpr rlim_t reserve_kib = 128;
  rlimit stack{};
  check(::getrlimit(RLIMIT_STACK, &stack), "getrlimit");
  const rlim_t kib = stack.rlim_cur / 1024;
  if (kib >= assumed_kib + reserve_kib) return;
  v8::V8::SetFlagsFromString(concat("--stack-size=", kib - std::min(reserve_kib, kib / 2)).c_str());
}

/// The host shows what is printed here only if the template fails to start. V8 has too many ways to fail for lack of
/// memory to catch each.
void name_memory_limits() {
  const std::string ulimits = ulimits_below(RLIM_INFINITY, RLIM_INFINITY);
  if (ulimits.empty()) return;
  write_all(STDERR_FILENO, concat("it runs under ", ulimits, ", which may be too little memory for V8\n"));
  v8::V8::SetFatalMemoryErrorCallback([](const char*, const v8::OOMDetails&) { ::_exit(1); });
}

class Template {
 public:
  Template() : child_exits_(watch_child_exits()) {
    // This is the self-test too, and it compiles the prelude's common paths once for all cells.
    engine_.warm_up();
    prepare_for_forks();
    report_fatal_errors_of_cells();
  }

  [[noreturn]] void serve() {
    report(protocol::Ready{std::string(protocol::version)});
    while (true) {
      std::array<pollfd, 3> sources{
          {{control_descriptor, POLLIN, 0}, {child_exits_.get(), POLLIN, 0}, {memory_.descriptor(), POLLIN, 0}}};
      check(TEMP_FAILURE_RETRY(::poll(sources.data(), sources.size(), -1)), "poll");
      if (sources[2].revents != 0) measure_cells();
      if (sources[0].revents != 0) take_order();
      if (sources[1].revents != 0) reap();
    }
  }

 private:
  /// Must follow whatever may have made the heap grow.
  void prepare_for_forks() {
    share_memory_with_forks();
    confinement_.count_from_here();
  }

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
    if (order.profile.lenient && engine_.load_lenient()) prepare_for_forks();
    const pid_t pid = ::fork();
    if (pid == 0) run_cell(engine_, confinement_, order.profile, std::move(socket));
    if (pid < 0) {
      report(protocol::ForkFailed{order.process, errno});
      return;
    }
    pids_[order.process] = pid;
    processes_[pid] = order.process;
    try {
      memory_.add(pid, confinement_.base_bytes(), confinement_.cap_bytes(order.profile));
    } catch (const std::system_error& error) {
      ::kill(pid, SIGKILL);
      report(protocol::ForkFailed{order.process, error.code().value(), error.what()});
      return;
    }
    report(protocol::Forked{order.process, pid});
  }

  void measure_cells() {
    const std::string failure = memory_.measure();
    if (failure.empty() || std::exchange(has_warned_of_memory_, true)) return;
    report(protocol::Warning{concat("a script's memory cannot be measured (", failure,
                                    "), so only RLIMIT_DATA caps it, which gVisor does not enforce")});
  }

  void load_stripper() {
    engine_.load_stripper();
    ::malloc_trim(0);
    prepare_for_forks();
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
      if (memory_.remove(pid)) status = W_EXITCODE(protocol::exit_out_of_memory, 0);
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
  MemoryWatch memory_;
  bool has_warned_of_memory_ = false;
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
  fit_v8_to_the_stack();
  name_memory_limits();
  Template().serve();
}

}  // namespace toolcell::worker
