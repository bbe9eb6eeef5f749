#pragma once

#include <algorithm>
#include <filesystem>

namespace toolcell {

/// Whether normalised `path` is `folder` or below it, going by the names alone. Nothing is within an empty path.
inline bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace toolcell
