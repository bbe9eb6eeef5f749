#pragma once

#include <filesystem>
#include <map>
#include <string>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::testing {

/// While this is set, `openat` finds a name in any case, as on a file system that ignores case.
inline bool opening_ignores_case = false;

/// Path to content.
using Files = std::map<std::string, std::string>;

inline std::string envelope(std::string_view sections) {
  return concat("*** Begin Patch\n", sections, "*** End Patch\n");
}

inline PatchPlan plan_in_memory(const Patch& patch, const Files& files) {
  return plan_patch(patch, [&](const std::filesystem::path& path) {
    const auto file = files.find(path);
    return file == files.end() ? std::nullopt : std::optional(file->second);
  });
}

/// The regular files below `folder`.
inline Files files_in(const std::filesystem::path& folder) {
  Files files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_symlink() || !entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(folder)] = read_file(entry, max_patch_bytes);
  }
  return files;
}

/// `<code>: <message>` of the ToolError that `work` throws.
std::string failure_of(const auto& work) {
  try {
    work();
  } catch (const ToolError& error) {
    return concat(error.code(), ": ", error.what());
  }
  return "no failure";
}

}  // namespace toolcell::testing
