#pragma once

#include <filesystem>
#include <optional>

#include <toolcell/patch.hpp>

#include "files/protection.hpp"

namespace toolcell::patch {

/// Where a path leads, in real paths that are spelled as their folders list them. The two differ for a symbolic link.
struct FileLocation {
  /// The folder entry, which is what a deletion removes.
  std::filesystem::path entry;
  /// The file that is read and written.
  std::filesystem::path file;
  bool passes_link = false;
};

/// Finds the files that one patch names, and decides whether it may touch them. The arguments must outlive it.
class FileLocator {
 public:
  FileLocator(const PatchOptions& options, const std::filesystem::path& root) : options_(options), root_(root) {}

  std::filesystem::path absolute(const std::filesystem::path& path) const;
  /// Throws std::system_error for a loop of links.
  FileLocation find(const std::filesystem::path& path) const;
  /// The same, and throws ToolError if a patch may not touch the file.
  FileLocation find_writable(const std::filesystem::path& path, bool follows_links);

 private:
  const files::ProtectionCheck& protection();

  const PatchOptions& options_;
  const std::filesystem::path& root_;
  std::optional<files::ProtectionCheck> protection_;
};

[[noreturn]] void reject(std::string_view reason);

}  // namespace toolcell::patch
