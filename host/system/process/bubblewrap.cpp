#include "process/bubblewrap.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/paths.hpp"
#include "files/letter_case.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

/// Decides what is mounted where, over the read-only base of a command's file system.
class MountTable {
 public:
  enum class Kind { read_only, writable, private_tmp, hidden };

  MountTable(const Access& access, const std::vector<files::ProtectedPath>& protected_paths) : access_(access) {
    if (!access.private_tmp.empty()) mounts["/tmp"] = Kind::private_tmp;
    for (const auto& root : access.readable) mounts[root] = Kind::read_only;
    for (const auto& root : access.writable) mounts[root] = Kind::writable;

    // In order, so that nothing is mounted inside a folder that is read-only already.
    std::set<fs::path> reals;
    for (const auto& path : protected_paths) reals.insert(path.place.real);
    for (const auto& real : reals) protect(real);
    for (const auto& path : protected_paths) {
      for (const auto& link : path.place.links) protect_link(link);
      if (path.hidden) hide(path.place.real);
    }
  }

  /// By target, which puts each folder before what is inside it.
  std::map<fs::path, Kind> mounts;
  /// The folders above protected paths. Renaming one would take the protected file away from its path.
  std::set<fs::path> fixed_folders;
  /// What bubblewrap cannot mount on, or only slowly: links, and other spellings of protected names.
  std::set<fs::path> inner_mounts;

 private:
  std::optional<Kind> kind_at(fs::path path) const {
    while (!mounts.contains(path) && path.has_relative_path()) path = path.parent_path();
    return mounts.contains(path) ? std::optional(mounts.at(path)) : std::nullopt;
  }

  /// Mounting anything that is not writable would show commands whatever they cared to link to.
  void protect(const fs::path& real) {
    if (kind_at(real) != Kind::writable || !files::id_of(real)) return;
    mounts[real] = Kind::read_only;
    fix_folders_above(real);
    // With FUSE and network file systems, a mount covers only the spelling that it was made on.
    if (!files::ignores_case(real)) return;
    for (const auto& spelling : files::spellings_of(real)) inner_mounts.insert(spelling);
  }

  void protect_link(const fs::path& link) {
    if (kind_at(link) != Kind::writable) return;
    inner_mounts.insert(link);
    fix_folders_above(link);
  }

  void fix_folders_above(const fs::path& path) {
    for (fs::path above = path.parent_path(); above.has_relative_path(); above = above.parent_path()) {
      if (!mounts.contains(above) && kind_at(above) == Kind::writable) fixed_folders.insert(above);
    }
  }

  void hide(const fs::path& folder) {
    const auto kind = kind_at(folder);
    const bool is_visible = kind ? kind != Kind::private_tmp : !access_.narrowed;
    if (std::error_code missing; is_visible && fs::is_directory(folder, missing)) mounts[folder] = Kind::hidden;
  }

  const Access& access_;
};

/// A folder cannot be renamed while it is a mount point, even if a later mount covers that one. These are all covered
/// by their writable root, so that files can still be renamed into them, which cannot be done between mounts.
void fix_folders(BubblewrapCommand& command, const Access& access, const std::set<fs::path>& folders) {
  for (const auto& root : access.narrowed && !folders.empty() ? access.writable : Paths()) {
    if (root != "/") command.mount(root, root, true);
  }
  for (const auto& folder : folders) command.mount(folder, folder, true);
}

}  // namespace

BubblewrapCommand::BubblewrapCommand(const Bubblewrap& bubblewrap, fs::path toolcell_spawn, Launch& launch)
    : bubblewrap_(bubblewrap), toolcell_spawn_(std::move(toolcell_spawn)), launch_(launch) {
  auto& switches = launch.plan.switches;
  switches.confinement = Confinement::bubblewrap;
  if (switches.user == 0) {
    add({bubblewrap.program, "--unshare-user"});
  } else {
    // bubblewrap would map only one user.
    add({toolcell_spawn_, std::string(map_user_flag), std::to_string(switches.user), std::to_string(switches.group),
         bubblewrap.program});
  }
  // As process 1, toolcell-spawn cannot be killed from inside, and takes everything with it when it exits.
  add({"--unshare-pid", "--unshare-ipc", "--as-pid-1", "--cap-drop", "ALL", "--chdir", "/"});
}

void BubblewrapCommand::add(std::initializer_list<std::string> words) {
  launch_.wrapper.insert(launch_.wrapper.end(), words);
}

void BubblewrapCommand::mount(const fs::path& source, const fs::path& target, bool writable) {
  Descriptor opened = open_without_links(source);
  if (!opened) return;
  const auto number = std::to_string(first_wrapper_fd + launch_.wrapper_descriptors.size());
  launch_.wrapper_descriptors.push_back(std::move(opened));
  add({writable ? "--bind-fd" : "--ro-bind-fd", number, target});
}

void BubblewrapCommand::mount_system_folders() {
  for (const char* folder : system_folders) add({"--ro-bind-try", folder, folder});
}

void BubblewrapCommand::mount_dev_and_proc() {
  add({"--dev", "/dev", "--ro-bind", toolcell_spawn_, toolcell_spawn_in_bubblewrap, "--proc", "/proc"});
  // It names the keys of the harness's user.
  if (files::id_of("/proc/keys")) add({"--ro-bind", "/dev/null", "/proc/keys"});
  // Root needs no capability to write a kernel setting, or to change the mode of a device that it owns.
  add({"--remount-ro", "/proc"});
  auto& read_only = launch_.plan.read_only;
  if (::geteuid() == 0) read_only.insert(read_only.end(), common_devices.begin(), common_devices.end());
}

void BubblewrapCommand::hide(const fs::path& folder) { add({"--tmpfs", folder, "--remount-ro", folder}); }

void BubblewrapCommand::finish() {
  // toolcell-spawn gives these up before it starts the program.
  if (!bubblewrap_.allows_inner_mounts) launch_.plan.read_only.clear();
  if (!launch_.plan.read_only.empty()) add({"--cap-add", "CAP_SYS_ADMIN"});
  if (launch_.plan.switches.user != 0) {
    for (const char* name : {"CAP_SETUID", "CAP_SETGID", "CAP_SETPCAP", "CAP_DAC_OVERRIDE"}) add({"--cap-add", name});
  }
  add({"--", toolcell_spawn_in_bubblewrap});
}

void confine_with_bubblewrap(const Bubblewrap& bubblewrap, const fs::path& toolcell_spawn, const Access& access,
                             const std::vector<files::ProtectedPath>& protected_paths, Launch& launch) {
  using Kind = MountTable::Kind;
  MountTable table(access, protected_paths);
  BubblewrapCommand command(bubblewrap, toolcell_spawn, launch);
  if (!access.network) command.add({"--unshare-net"});
  if (access.narrowed) {
    command.mount_system_folders();
    if (const auto file = existing_path(resolver_file); access.network && !file.empty())
      command.add({"--ro-bind", file, file});
  } else {
    command.add({"--ro-bind", "/", "/"});
  }

  // /dev and /proc go over the root, and under the rest: a workspace may be in /dev/shm.
  if (const auto root = table.mounts.extract("/")) command.mount("/", "/", root.mapped() == Kind::writable);
  fix_folders(command, access, table.fixed_folders);
  command.mount_dev_and_proc();
  for (const auto& [target, kind] : table.mounts) {
    // bubblewrap makes such a target in the private folder, and would follow a link that a command left there.
    if (!access.private_tmp.empty() && is_within(target, "/tmp"))
      open_without_links(access.private_tmp / target.lexically_relative("/tmp"));
    if (kind == Kind::hidden) {
      command.hide(target);
    } else {
      command.mount(kind == Kind::private_tmp ? access.private_tmp : target, target, kind != Kind::read_only);
    }
  }
  if (access.narrowed) command.add({"--remount-ro", "/"});
  launch.plan.read_only.insert(launch.plan.read_only.end(), table.inner_mounts.begin(), table.inner_mounts.end());
  command.finish();
}

}  // namespace toolcell::process
