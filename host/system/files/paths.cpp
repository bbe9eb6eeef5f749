#include "files/paths.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/paths.hpp"

namespace toolcell::files {
namespace {

namespace fs = std::filesystem;

/// As in Linux.
constexpr std::size_t max_links = 40;

void follow(ResolvedPath& so_far, const fs::path& rest) {
  fs::path& real = so_far.real;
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
    so_far.links.push_back(real);
    if (so_far.links.size() > max_links) throw std::system_error(ELOOP, std::generic_category());
    real = real.parent_path();
    follow(so_far, target);
  }
}

/// Running out of descriptors or memory must not pass for a missing file, which would then lose its protection.
void throw_if_shortage(int error, const fs::path& path) {
  if (error == EMFILE || error == ENFILE || error == ENOMEM)
    throw std::system_error(error, std::generic_category(), path);
}

}  // namespace

bool is_within_any(const fs::path& path, const Paths& roots) {
  return std::ranges::any_of(roots, [&](const fs::path& root) { return is_within(path, root); });
}

ResolvedPath resolve(const fs::path& path) {
  ResolvedPath resolved{.real = "/"};
  follow(resolved, path);
  return resolved;
}

fs::path existing_path(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

std::optional<FileId> id_of(const fs::path& path) {
  const Descriptor file(::openat(AT_FDCWD, path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (struct stat status{}; file && ::fstat(file.get(), &status) == 0) return FileId{status.st_dev, status.st_ino};
  throw_if_shortage(errno, path);
  return std::nullopt;
}

std::vector<std::string> names_in(const fs::path& folder, std::size_t limit) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end && names.size() < limit;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  throw_if_shortage(error.value(), folder);
  return names;
}

std::string start_of_file(const fs::path& path, std::size_t max_bytes) {
  if (std::error_code missing; !fs::is_regular_file(path, missing)) return "";
  // A command may put a named pipe in the file's place just now.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) throw_if_shortage(errno, path);
  std::string text(max_bytes, '\0');
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), 0), 0)));
  return text;
}

std::optional<Owner> owner_to_act_as(const fs::path& folder) {
  if (::geteuid() != 0) return std::nullopt;
  // O_NOATIME needs root's privilege over the owner, who may be unknown in the user namespace of a container.
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOATIME | O_CLOEXEC));
  struct stat status{};
  if (!opened || ::fstat(opened.get(), &status) != 0 || status.st_uid == 0) return std::nullopt;
  return Owner{status.st_uid, status.st_gid};
}

}  // namespace toolcell::files
