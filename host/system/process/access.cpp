#include "process/access.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/concat.hpp"
#include "process/plan.hpp"
#include "process/variables.hpp"

namespace toolcell::process {

namespace fs = std::filesystem;

fs::path existing_root(const fs::path& path) {
  std::error_code error;
  fs::path root = fs::canonical(path, error);
  if (error) throw std::runtime_error(concat("cannot use ", path.native(), " in the sandbox: ", error.message()));
  return root;
}

Access Access::from(const fs::path& workspace, const SandboxOptions& options) {
  Paths projects{existing_root(workspace)};
  for (const auto& root : options.writable_roots) projects.push_back(existing_root(workspace / root));
  Access access{.protection = {projects, options.read_only_names, options.protect_trusted_files},
                .narrowed = options.readable_roots.has_value(),
                .readable = projects,
                .network = options.network};
  if (can_change_user()) access.owner = files::owner_to_act_as(projects.front());

  if (options.mode == SandboxMode::workspace_write) {
    access.protection.add_related_repositories();
    access.writable = projects;
    if (!access.narrowed && !options.private_tmp) {
      for (const fs::path folder : {std::string("/tmp"), value_of(harness_variables(), "TMPDIR")}) {
        if (folder.is_absolute() && !existing_path(folder).empty()) access.writable.push_back(existing_path(folder));
      }
    }
  }

  for (const auto& name : options.read_only_names) {
    if (name.starts_with('/')) access.readable.push_back(existing_root(name));
  }
  for (const auto& root : options.readable_roots.value_or(Paths())) {
    access.readable.push_back(existing_root(workspace / root));
  }
  std::erase_if(access.readable, [&](const fs::path& root) { return is_within_any(root, access.writable); });
  return access;
}

bool Access::can_write(const fs::path& path) const {
  // A relative path starts wherever the command does.
  if (path.is_relative()) return true;
  const auto is_writable = [&](const fs::path& real) {
    return is_within_any(real, writable) || is_within_any(real, {private_tmp});
  };
  try {
    const files::ResolvedPath place = files::resolve(path);
    return is_writable(place.real) || std::ranges::any_of(place.links, is_writable);
  } catch (const std::system_error&) {
    // A command may have made the loop of links, and may undo it.
    return true;
  }
}

}  // namespace toolcell::process
