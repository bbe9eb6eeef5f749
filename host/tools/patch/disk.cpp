#include "patch/disk.hpp"

#include <fcntl.h>

#include <utility>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"

namespace toolcell::patch {

namespace fs = std::filesystem;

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

std::optional<StoredFile> read_stored_file(const fs::path& real, std::size_t room) {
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
  if (std::cmp_greater(status->st_size, room) && room < max_patch_total_bytes) {
    throw std::system_error(make_error_code(std::errc::file_too_large),
                            concat("the files of this patch are together over the limit of ", max_patch_total_bytes,
                                   " bytes (max_patch_total_bytes); split the patch"));
  }
  // O_NONBLOCK is for a FIFO that takes the file's place just now.
  const Descriptor file(
      check(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), name.c_str()));
  return StoredFile{read_all(file.get(), name, max_patch_bytes), read_metadata(file.get())};
}

}  // namespace toolcell::patch
