#include "process/spawn/descendants.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/file.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

/// 0 if the process has gone.
long parent_of(const fs::path& process) {
  try {
    // "pid (name) S parent ...", where the name may contain anything.
    const std::string status = read_file(process / "stat", 4096);
    return std::strtol(status.substr(status.rfind(") ") + 4).c_str(), nullptr, 10);
  } catch (const std::exception&) {
    return 0;
  }
}

/// Only children are safe to kill by number, since theirs cannot be reused before we collect them. Not every kernel has
/// /proc/self/task/*/children, so this looks at each process.
bool kill_children() {
  const pid_t self = ::getpid();
  bool killed = false;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid <= 0 || parent_of(entry.path()) != self) continue;
    // A group dies at one stroke, however fast it forks. Its members share a session that a descendant made.
    if (const pid_t group = ::getpgid(pid); group > 1 && group != ::getpgrp()) ::kill(-group, SIGKILL);
    if (::kill(pid, SIGKILL) == 0) killed = true;
  }
  return killed;
}

}  // namespace

pid_t Descendants::collect(int options) {
  int status = 0;
  const pid_t ended = ::waitpid(-1, &status, options | __WALL);
  if (ended == program_ && !exit_code_) exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return ended;
}

bool Descendants::reap() {
  while (true) {
    if (const pid_t ended = collect(WNOHANG); ended <= 0) return ended == 0;
  }
}

void Descendants::signal_group(int number) const { ::kill(-program_, number); }

void Descendants::kill_all() {
  // Each round makes children of the next generation.
  while (reap() && kill_children()) collect(0);
}

}  // namespace toolcell::process
