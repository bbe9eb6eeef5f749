#include "patch/metadata.hpp"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/text.hpp"

namespace toolcell::patch {
namespace {

constexpr const char* acl_attribute = "system.posix_acl_access";
/// These apply only to the old content. The kernel too drops or renews them when a file is written.
constexpr std::string_view attributes_of_content = " security.capability security.evm security.ima ";
constexpr int copied_flags = FS_NODUMP_FL | FS_NOATIME_FL | FS_SYNC_FL | FS_COMPR_FL | FS_NOCOW_FL;

/// `get` is flistxattr or fgetxattr, which give the size if there is no buffer.
std::string fetch(const auto& get) {
  const auto size = get(nullptr, 0);
  if (size < 0 && errno != ENODATA && errno != ENOTSUP && errno != ENOSYS) throw_errno("reading its attributes");
  std::string bytes(static_cast<std::size_t>(std::max<ssize_t>(size, 0)), '\0');
  if (size > 0)
    bytes.resize(static_cast<std::size_t>(check(get(bytes.data(), bytes.size()), "reading its attributes")));
  return bytes;
}

/// Whether a system call worked. Throws unless it did, or was refused.
bool was_allowed(int result, const char* what) {
  if (result != 0 && !is_refusal(errno)) throw_errno(what);
  return result == 0;
}

void copy_flags(int wanted, int fd) {
  int flags = 0;
  if ((wanted & copied_flags) == 0 || ::ioctl(fd, FS_IOC_GETFLAGS, &flags) != 0) return;
  flags |= wanted & copied_flags;
  // They are hints, so a file system that has none loses nothing.
  ::ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

}  // namespace

bool is_refusal(int error) {
  return std::ranges::count(std::array{EACCES, EPERM, EROFS, EBUSY, EXDEV, ENOTSUP, ENOSYS, EINVAL}, error) > 0;
}

Metadata read_metadata(int fd) {
  Metadata metadata;
  check(::fstat(fd, &metadata.status), "stat");
  ::ioctl(fd, FS_IOC_GETFLAGS, &metadata.flags);
  std::istringstream names(fetch([&](char* into, std::size_t size) { return ::flistxattr(fd, into, size); }));
  for (std::string name; std::getline(names, name, '\0');) {
    if (is_in(attributes_of_content, name)) continue;
    metadata.attributes[name] =
        fetch([&](char* into, std::size_t size) { return ::fgetxattr(fd, name.c_str(), into, size); });
  }
  return metadata;
}

bool copy_metadata(const Metadata& metadata, int fd) {
  const struct stat& status = metadata.status;
  // Only a privileged process can give a file away. Any member of its group can keep it in that group.
  const bool same_owner = was_allowed(::fchown(fd, status.st_uid, status.st_gid), "chown");
  bool same_access = same_owner || was_allowed(::fchown(fd, static_cast<uid_t>(-1), status.st_gid), "chown");
  // The old owner would be left with only the rights that the ACL gives other users.
  if (!same_owner && metadata.attributes.contains(acl_attribute)) same_access = false;

  // The folder's default ACL has given the new file one.
  ::fremovexattr(fd, acl_attribute);
  // In reverse, so that `user.` attributes are set before the ACL can forbid setting them.
  for (const auto& [name, value] : std::views::reverse(metadata.attributes)) {
    if (!was_allowed(::fsetxattr(fd, name.c_str(), value.data(), value.size(), 0), "setxattr")) same_access = false;
  }
  copy_flags(metadata.flags, fd);

  // A file with a new owner must not stay set-user-ID.
  mode_t mode = status.st_mode & (same_owner ? 07777U : 0777U);
  if (!same_access) mode &= ~mode_t{S_IRWXG} | (mode & S_IRWXO) << 3U;
  return was_allowed(::fchmod(fd, mode), "chmod") && same_access;
}

}  // namespace toolcell::patch
