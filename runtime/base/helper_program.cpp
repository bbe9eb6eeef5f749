#include "base/helper_program.hpp"

#include <unistd.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "base/concat.hpp"

namespace toolcell {

/// Where the helpers were when this program was built, or empty. cmake/HelperDir.cmake defines it.
extern const char* const linked_helper_dir;

namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_to_search(const fs::path& helper_dir) {
  if (!helper_dir.empty()) return {fs::absolute(helper_dir)};
  std::error_code no_proc;
  const fs::path own_folder = fs::read_symlink("/proc/self/exe", no_proc).parent_path();
  std::vector<fs::path> folders;
  if (!no_proc) folders = {own_folder, own_folder.parent_path() / "libexec/toolcell"};
  if (*linked_helper_dir != '\0') folders.emplace_back(linked_helper_dir);
  return folders;
}

}  // namespace

fs::path find_helper_program(std::string_view name, const fs::path& helper_dir) {
  std::vector<std::string> tried;
  for (const auto& folder : folders_to_search(helper_dir)) {
    fs::path candidate = folder / name;
    if (::access(candidate.c_str(), X_OK) == 0) return candidate;
    tried.push_back(candidate);
  }
  if (tried.empty()) throw std::runtime_error(concat("cannot find ", name, ", since /proc is not mounted"));
  throw std::runtime_error(concat("cannot find ", name, "; tried ", join(tried, ", ")));
}

}  // namespace toolcell
