#include "process/own_programs.hpp"

#include <map>
#include <mutex>
#include <stdexcept>

#include "base/helper_check.hpp"
#include "base/helper_program.hpp"
#include "files/paths.hpp"
#include "files/trusted.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

struct OwnPrograms {
  std::mutex mutex;
  std::map<fs::path, files::TrustedFiles> by_helper_dir;
};

/// Is never destroyed, since a host's threads may outlive main().
OwnPrograms& own_programs() {
  static auto* const programs = new OwnPrograms;
  return *programs;
}

files::TrustedFiles trust_programs_in(const fs::path& folder) {
  files::TrustedFiles trusted;
  // A build has them side by side. docs/install.md shows where an installed tree has them.
  for (const char* name : {"toolcell-spawn", "toolcell-worker", "bwrap", "toolcell", "../../bin/toolcell",
                           "../../lib/toolcell/codecs", "../../lib/toolcell/private/lib"}) {
    if (const fs::path path = (folder / name).lexically_normal(); files::id_of(path))
      trusted.push_back(files::trust(path));
  }
  return trusted;
}

void check_own_programs() {
  OwnPrograms& programs = own_programs();
  const std::scoped_lock lock(programs.mutex);
  try {
    for (const auto& [helper_dir, trusted] : programs.by_helper_dir) {
      for (const auto& file : trusted) file->check_unchanged();
    }
  } catch (const std::invalid_argument& change) {
    throw HelperChanged(change.what());
  }
}

}  // namespace

void trust_own_programs(const fs::path& helper_dir) {
  helper_check = check_own_programs;
  OwnPrograms& programs = own_programs();
  const std::scoped_lock lock(programs.mutex);
  if (programs.by_helper_dir.contains(helper_dir)) return;
  try {
    const fs::path folder = fs::canonical(find_helper_program("toolcell-spawn", helper_dir).parent_path());
    programs.by_helper_dir.emplace(helper_dir, trust_programs_in(folder));
  } catch (const std::runtime_error&) {
    // The first command will fail with this reason.
    return;
  }
}

}  // namespace toolcell::process
