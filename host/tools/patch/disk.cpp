#include "patch/disk.hpp"

#include <fcntl.h>

#include <algorithm>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::patch {
namespace {

namespace fs = std::filesystem;

/// As in Linux.
constexpr int max_links = 40;

fs::path follow(fs::path real, const fs::path& rest, int& links) {
  for (const fs::path& name : rest) {
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      real = real.parent_path();
      continue;
    }
    real /= name;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(real, not_a_link);
    if (not_a_link) continue;
    if (++links > max_links) throw std::system_error(make_error_code(std::errc::too_many_symbolic_link_levels));
    real = follow(real.parent_path(), target, links);
  }
  return real;
}

}  // namespace

fs::path real_path(const fs::path& path) {
  int links = 0;
  return follow("/", path, links);
}

Descriptor open_child(const Descriptor& parent, const fs::path& name) {
  return Descriptor(
      check(::openat(parent.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), name.c_str()));
}

Descriptor open_folder(const fs::path& real) {
  // The first name is "/", which needs no parent.
  Descriptor folder;
  for (const fs::path& name : real) folder = open_child(folder, name);
  return folder;
}

std::optional<struct stat> status_in(const Descriptor& folder, const fs::path& name) {
  struct stat status{};
  if (::fstatat(folder.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (errno != ENOENT) throw_errno(name);
  return std::nullopt;
}

std::optional<StoredFile> read_stored_file(const fs::path& real) {
  Descriptor folder;
  try {
    folder = open_folder(real.parent_path());
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory && error.code() != std::errc::not_a_directory) throw;
    return std::nullopt;
  }
  const fs::path name = real.filename();
  const auto status = status_in(folder, name);
  if (!status) return std::nullopt;
  if (!S_ISREG(status->st_mode)) {
    throw std::system_error(S_ISDIR(status->st_mode) ? EISDIR : EINVAL, std::generic_category(),
                            concat("path `", real.native(), "` is not a file"));
  }
  // O_NONBLOCK is for a FIFO that takes the file's place just now.
  const Descriptor file(
      check(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), name.c_str()));
  return StoredFile{read_all(file.get(), name, max_patch_bytes), *status};
}

}  // namespace toolcell::patch
