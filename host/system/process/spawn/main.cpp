// toolcell-spawn: does what must happen between fork and exec, then stays to see that nothing outlives the harness.
// process/plan.hpp describes its protocol.

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/spawn.hpp"
#include "process/plan.hpp"
#include "process/spawn/container_init.hpp"
#include "process/spawn/descendants.hpp"
#include "process/spawn/privileges.hpp"
#include "process/spawn/start.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long the jobs that a program leaves behind have to finish their output, as `cmd > >(tee log)` needs.
constexpr auto grace = 50ms;

void report(std::string line) {
  line += '\n';
  ::send(control_fd, line.data(), line.size(), MSG_NOSIGNAL);
}

/// Blocks every signal, so that only SIGKILL can end this process before its descendants.
Descriptor take_signals() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&signals, number);
  return Descriptor(check(::signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"));
}

class Supervisor {
 public:
  explicit Supervisor(Plan& plan) : plan_(plan), signals_(take_signals()), descendants_(start_program(plan)) {}

  void run() {
    report(std::string(started_report));
    while (!told_to_kill_ && descendants_.reap() && !descendants_.exit_code()) wait();

    const auto deadline = Clock::now() + grace;
    while (!told_to_kill_ && descendants_.reap() && Clock::now() < deadline) wait(deadline - Clock::now());
    if (descendants_.reap() && !plan_.switches.keep_jobs) descendants_.signal_group(SIGKILL);
    if (told_to_kill_ || plan_.switches.kill_daemons) descendants_.kill_all();
    report(concat(exited_report, descendants_.exit_code().value_or(128 + SIGKILL)));

    while (!told_to_kill_ && (descendants_.reap() || !plan_.owned_folder.empty())) wait();
    descendants_.kill_all();
  }

 private:
  /// Returns when a child has ended, the library has spoken or the time is up.
  void wait(std::optional<Clock::duration> longest = {}) {
    using std::chrono::milliseconds;
    const auto timeout = longest ? std::max(0ms, std::chrono::ceil<milliseconds>(*longest)) : -1ms;
    std::array<pollfd, 2> sources{{{signals_.get(), POLLIN, 0}, {control_fd, POLLIN, 0}}};
    ::poll(sources.data(), sources.size(), static_cast<int>(timeout.count()));

    if (signalfd_siginfo signal{}; sources[0].revents && ::read(signals_.get(), &signal, sizeof signal) > 0) {
      told_to_kill_ = signal.ssi_signo != SIGCHLD;
    }
    if (!sources[1].revents) return;
    if (unsigned char number = 0; ::read(control_fd, &number, 1) != 1) {
      told_to_kill_ = true;
    } else if (!descendants_.exit_code()) {
      descendants_.signal_group(number);
    }
  }

  const Plan& plan_;
  Descriptor signals_;
  Descendants descendants_;
  bool told_to_kill_ = false;
};

/// Some tools, such as Go's, leave folders that their owner cannot write in.
void make_removable(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(folder, ignored))) return;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (const auto& entry : fs::directory_iterator(folder, ignored)) make_removable(entry.path());
}

/// Tries for a while, since the commands that write there are being killed at the same moment.
void remove_folder(const fs::path& folder) {
  for (int attempt = 0; attempt < 50; ++attempt) {
    std::error_code failure;
    fs::remove_all(folder, failure);
    if (!failure) return;
    std::this_thread::sleep_for(20ms);
    make_removable(folder);
  }
}

void supervise() {
  close_descriptors_from(first_wrapper_fd);
  // Without this, as under gVisor, only the program's group and the descendants whose parents live can be found.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  Plan plan = read_plan(control_fd);
  if (plan.switches.confinement != Confinement::none) drop_privileges(plan);
  // Keeps the program, which has the same user, from tracing this process or taking its socket.
  check(::prctl(PR_SET_DUMPABLE, 0), "prctl");
  if (plan.switches.container_init) {
    if (serve_as_container_init(plan) == Role::supervisor) supervise();
    return;
  }
  Supervisor(plan).run();
  if (!plan.owned_folder.empty()) remove_folder(plan.owned_folder);
}

[[noreturn]] void run_in_user_namespace(char** arguments) {
  const auto id = [](const char* text) { return static_cast<uid_t>(std::stoul(text)); };
  enter_user_namespace(id(arguments[0]), id(arguments[1]));
  ::execv(arguments[2], &arguments[2]);
  throw_errno(concat("cannot run ", arguments[2]));
}

void print_variables() {
  std::string text = concat(print_variables_flag, '\0');
  for (char** variable = environ; *variable; ++variable) text.append(*variable).append(1, '\0');
  write_all(STDOUT_FILENO, text);
}

}  // namespace
}  // namespace toolcell::process

int main(int argc, char** argv) {
  using namespace toolcell::process;
  try {
    if (argc == 2 && argv[1] == print_variables_flag) {
      print_variables();
    } else if (argc > 4 && argv[1] == map_user_flag) {
      run_in_user_namespace(&argv[2]);
    } else {
      supervise();
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
