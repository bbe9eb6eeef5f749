#include "base/helper_program.hpp"

#include <unistd.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "base/concat.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> folders_to_search(const fs::path& helper_dir) {
  if (!helper_dir.empty()) return {fs::absolute(helper_dir)};
  std::error_code no_proc;
  const fs::path own_folder = fs::read_symlink("/proc/self/exe", no_proc).parent_path();
  if (no_proc) return {TOOLCELL_HELPER_DIR};
  return {own_folder, own_folder.parent_path() / "libexec/toolcell", TOOLCELL_HELPER_DIR};
}

}  // namespace

fs::path find_helper_program(std::string_view name, const fs::path& helper_dir) {
  std::vector<std::string> tried;
  for (const auto& folder : folders_to_search(helper_dir)) {
    fs::path candidate = folder / name;
    if (::access(candidate.c_str(), X_OK) == 0) return candidate;
    tried.push_back(candidate);
  }
  throw std::runtime_error(concat("cannot find ", name, "; tried ", join(tried, ", ")));
}

}  // namespace toolcell
