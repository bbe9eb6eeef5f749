#include "process/spawn/privileges.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cstdint>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/spawn.hpp"

namespace toolcell::process {
namespace {

// From linux/mount.h, which is newer than the headers that we build against.
constexpr long open_tree = 428, move_mount = 429, mount_setattr = 442;
constexpr int copy_tree = 1, recursive = 0x8000, from_descriptor = 4;

void write_id_map(pid_t process, const char* file, unsigned id) {
  const std::string path = concat("/proc/", process, '/', file);
  const Descriptor map(check(::open(path.c_str(), O_WRONLY | O_CLOEXEC), path.c_str()));
  write_all(map.get(), id == 0 ? "0 0 1\n" : concat("0 0 1\n", id, ' ', id, " 1\n"));
}

/// Unlike mount(2), these calls can mount a link on itself, and leave a device usable. They need Linux 5.12.
void mount_read_only(const std::string& path) {
  const struct {
    std::uint64_t set, clear, propagation, user_namespace;
  } read_only{1, 0, 0, 0};

  const Descriptor tree(static_cast<int>(
      ::syscall(open_tree, AT_FDCWD, path.c_str(), copy_tree | recursive | AT_SYMLINK_NOFOLLOW | O_CLOEXEC)));
  if (!tree && errno == ENOENT) return;
  if (!tree || ::syscall(mount_setattr, tree.get(), "", AT_EMPTY_PATH | recursive, &read_only, sizeof read_only) != 0 ||
      ::syscall(move_mount, tree.get(), "", AT_FDCWD, path.c_str(), from_descriptor) != 0) {
    throw_errno(concat(inner_mount_failure, ' ', path));
  }
}

void keep_capabilities(std::uint32_t kept) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{{{kept, kept, kept}, {}}};
  check(::syscall(SYS_capset, &header, sets.data()), "cannot drop capabilities");
}

void become_user(uid_t user, gid_t group) {
  constexpr const char* failure = "cannot act as the workspace's owner";
  // Otherwise the change of user would clear the capability, and access(2) would ignore it.
  check(::prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP), failure);
  check(::setgroups(0, nullptr), failure);
  check(::setresgid(group, group, group), failure);
  check(::setresuid(user, user, user), failure);
  keep_capabilities(CAP_TO_MASK(CAP_DAC_OVERRIDE));
  check(::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_DAC_OVERRIDE, 0, 0), failure);
}

}  // namespace

void enter_user_namespace(uid_t user, gid_t group) {
  constexpr const char* failure = "cannot make a user namespace";
  auto [ours, theirs] = socket_pair(SOCK_STREAM);
  const pid_t self = ::getpid();
  // Only a process outside the namespace may map more than one user.
  const pid_t mapper = check(::fork(), failure);
  if (mapper == 0) {
    ours.reset();
    if (char entered = 0; ::read(theirs.get(), &entered, 1) == 1) {
      write_id_map(self, "uid_map", user);
      write_id_map(self, "gid_map", group);
    }
    ::_exit(0);
  }
  check(::unshare(CLONE_NEWUSER), failure);
  write_all(ours.get(), "!");
  int status = 0;
  if (::waitpid(mapper, &status, 0) < 0 || status != 0) throw std::runtime_error(failure);
}

void drop_privileges(const Plan& plan) {
  // For any user but root, bubblewrap's mounts belong to an outer user namespace, so only a copy can be changed.
  if (!plan.read_only.empty() && ::getuid() != 0 && ::unshare(CLONE_NEWNS) != 0)
    throw_errno(concat(inner_mount_failure, ' ', plan.read_only.front()));
  for (const std::string& path : plan.read_only) mount_read_only(path);

  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "cannot give up gaining privileges");
  if (plan.switches.user == 0) {
    keep_capabilities(0);
  } else {
    become_user(plan.switches.user, plan.switches.group);
  }
}

}  // namespace toolcell::process
