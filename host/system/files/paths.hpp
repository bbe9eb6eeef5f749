#pragma once

// Finding out which file a path names. A "real" path is absolute and passes through no symbolic link.

#include <sys/types.h>

#include <compare>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace toolcell::files {

using Paths = std::vector<std::filesystem::path>;

/// Whether `path` is one of `roots` or below one, going by the names alone.
bool is_within_any(const std::filesystem::path& path, const Paths& roots);

struct ResolvedPath {
  std::filesystem::path real{};
  /// The symbolic links on the way. Whoever can replace one decides where the path leads.
  Paths links{};
};

/// Follows the symbolic links in an absolute path, dangling ones included. The path need not exist. Throws
/// std::system_error for a loop of links.
ResolvedPath resolve(const std::filesystem::path& path);

/// The real path of a file, or an empty one if the file does not exist.
std::filesystem::path existing_path(const std::filesystem::path& path);

/// Identifies a file, whichever of its names leads to it.
struct FileId {
  dev_t device = 0;
  ino_t inode = 0;

  friend auto operator<=>(const FileId&, const FileId&) = default;
};

/// Nothing if no file can be reached by that name. A symbolic link has an id of its own. Throws std::system_error if
/// descriptors or memory have run out.
std::optional<FileId> id_of(const std::filesystem::path& path);

/// The names in a folder, up to `limit`. There are none if the folder cannot be read.
std::vector<std::string> names_in(const std::filesystem::path& folder, std::size_t limit = SIZE_MAX);

/// The start of a regular file, or nothing for anything else. Never waits, not even for a named pipe.
std::string start_of_file(const std::filesystem::path& path, std::size_t max_bytes);

/// The owner of a workspace, on whose behalf a harness that is root works there.
struct Owner {
  uid_t user = 0;
  gid_t group = 0;
};

/// Nothing unless this process is root, the folder is another user's, and root's privileges reach that user's files.
std::optional<Owner> owner_to_act_as(const std::filesystem::path& folder);

}  // namespace toolcell::files
