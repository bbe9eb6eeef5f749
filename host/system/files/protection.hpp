#pragma once

// What stays read-only inside the folders that scripts may write. Commands and patches both go by this list.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "files/paths.hpp"
#include "files/trusted.hpp"

namespace toolcell::files {

struct ProtectionRules {
  /// The real paths of the workspace and the writable roots.
  Paths projects{};
  /// Names at the top of each project, and absolute paths. `.git` stands for all that git reads through it.
  std::vector<std::string> read_only_names{};
  bool protects_trusted_files = true;

  /// Adds the repositories that are related to the projects now, if `.git` is among the names.
  void add_related_repositories();
};

struct ProtectedPath {
  /// What to call it in a message.
  std::string name{};
  /// Its `real` is empty if only the links can be protected: they form a loop, or lead to a whole project.
  ResolvedPath place{};
  /// Set if it is a trusted file.
  std::shared_ptr<TrustedFile> trusted{};
  /// It is the state folder, which must not be read either.
  bool hidden = false;
};

/// Resolves the rules against the disk as it is now. The paths need not exist.
std::vector<ProtectedPath> protected_paths(const ProtectionRules& rules);

/// Tells whether a file is protected, whichever link, hard link or letter case its path uses.
class ProtectionCheck {
 public:
  explicit ProtectionCheck(std::vector<ProtectedPath> paths);

  /// What protects a real path, or null. The path's last name may be a link.
  const ProtectedPath* find(const std::filesystem::path& real) const;

 private:
  struct Entry {
    std::filesystem::path path;
    std::optional<FileId> id;
    std::size_t index;
  };

  std::vector<ProtectedPath> paths_;
  std::vector<Entry> entries_;
};

}  // namespace toolcell::files
