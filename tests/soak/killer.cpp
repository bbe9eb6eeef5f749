#include "killer.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "support/eventually.hpp"
#include "support/processes.hpp"

namespace toolcell::soak {
namespace {

constexpr unsigned strikes_per_template = 20;

std::vector<pid_t> workers_under(pid_t parent) {
  std::vector<pid_t> workers = testing::children_of(parent);
  std::erase_if(workers, [](pid_t child) {
    std::error_code gone;
    return std::filesystem::read_symlink(concat("/proc/", child, "/exe"), gone).filename() != "toolcell-worker";
  });
  return workers;
}

/// Goes through a pidfd, since the child may have ended and its id been given to a stranger. Returns false if it had.
bool kill_child(pid_t parent, pid_t child) {
  constexpr long pidfd_send_signal = 424;
  constexpr long pidfd_open = 434;
  const Descriptor process(static_cast<int>(::syscall(pidfd_open, child, 0)));
  if (!process || std::ranges::count(workers_under(parent), child) == 0) return false;
  ::syscall(pidfd_send_signal, process.get(), SIGKILL, nullptr, 0);
  pollfd death{process.get(), POLLIN, 0};
  ::poll(&death, 1, -1);
  return true;
}

}  // namespace

void Killer::strike(std::mt19937& random) {
  const std::vector<pid_t> templates = workers_under(::getpid());
  if (templates.empty()) return;
  const pid_t parent = templates[random() % templates.size()];
  const std::vector<pid_t> cells = workers_under(parent);
  ++begun_;
  if (random() % strikes_per_template == 0) {
    orphans_.insert(orphans_.end(), cells.begin(), cells.end());
    if (kill_child(::getpid(), parent)) ++templates_killed_;
  } else if (!cells.empty() && kill_child(parent, cells[random() % cells.size()])) {
    ++cells_killed_;
  }
  ++done_;
}

void Killer::await_orphans() {
  testing::wait_until([this] { return std::ranges::none_of(orphans_, testing::is_running); });
  orphans_.clear();
}

}  // namespace toolcell::soak
