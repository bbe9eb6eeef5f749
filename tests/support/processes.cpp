#include "support/processes.hpp"

#include <filesystem>
#include <fstream>
#include <string>

#include "base/concat.hpp"

namespace toolcell::testing {

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(concat("/proc/", parent, "/task"), gone), end; task != end;
       task.increment(gone)) {
    std::ifstream list(task->path() / "children");
    for (pid_t child = 0; list >> child;) children.push_back(child);
  }
  return children;
}

std::vector<pid_t> descendants_of(pid_t ancestor) {
  std::vector<pid_t> found = children_of(ancestor);
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const pid_t child : children_of(found[next])) found.push_back(child);
  }
  return found;
}

bool is_running(pid_t pid) {
  std::string status;
  std::getline(std::ifstream(concat("/proc/", pid, "/stat")), status);
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && status[name_end + 2] != 'Z' && status[name_end + 2] != 'X';
}

}  // namespace toolcell::testing
