#include "process/sandbox.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <initializer_list>
#include <map>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/paths.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

/// Often a link into /run.
constexpr const char* resolver_file = "/etc/resolv.conf";

/// In a linked worktree or a submodule, `.git` is a file that names the real folder.
fs::path git_folder_named_by(const fs::path& file) {
  constexpr std::string_view prefix = "gitdir: ";
  std::error_code missing;
  if (!fs::is_regular_file(fs::symlink_status(file, missing))) return {};
  // A command may have put a named pipe there since, and waiting for that would hold up the whole host.
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  std::array<char, 8192> start{};
  if (::read(opened.get(), start.data(), start.size() - 1) < 0) return {};
  const std::string_view text = start.data();
  if (!text.starts_with(prefix)) return {};
  return resolved(file.parent_path() / text.substr(prefix.size(), text.find_first_of("\r\n") - prefix.size()));
}

/// What has to be mounted read-only over the writable roots, as things are now.
Paths protected_paths(const Access& access) {
  Paths paths = access.read_only_roots;
  for (const auto& project : access.projects) {
    for (const auto& name : access.read_only_names) {
      paths.push_back(resolved(project / name));
      if (name == ".git") paths.push_back(git_folder_named_by(project / name));
    }
  }
  // Mounting anything else would show commands whatever they cared to link to.
  std::erase_if(paths, [&](const fs::path& path) { return !is_within(path, access.writable); });
  return paths;
}

/// By target, which puts each folder before what is inside it.
std::map<fs::path, Mount> mounts_for(const Access& access) {
  std::map<fs::path, Mount> mounts;
  if (!access.private_tmp.empty()) mounts["/tmp"] = {access.private_tmp, true};
  for (const auto& root : access.readable) mounts[root] = {root, false};
  for (const auto& root : access.writable) mounts[root] = {root, true};
  const Paths read_only = protected_paths(access);
  for (const auto& path : read_only) mounts[path] = {path, false};
  // Renaming a folder above a root would free it from the next command's mount. A mount point cannot be renamed.
  for (const auto& root : access.read_only_roots) {
    for (fs::path above = root; above.has_relative_path(); above = above.parent_path()) {
      if (is_within(above, access.writable) && !is_within(above, read_only)) mounts[above] = {above, true};
    }
  }
  return mounts;
}

void confine_with_bubblewrap(const Sandbox& sandbox, Launch& launch) {
  const Access& access = sandbox.access;
  const auto add = [&](std::initializer_list<std::string> words) {
    launch.wrapper.insert(launch.wrapper.end(), words);
  };

  // As process 1, toolcell-spawn cannot be killed from inside, and takes everything with it when it exits.
  add({sandbox.backend.bubblewrap, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1"});
  add({"--cap-drop", "ALL", "--chdir", "/"});
  if (!access.network) {
    add({"--unshare-net"});
    launch.plan.switches.sockets = Sockets::namespaced;
  }

  if (access.narrowed) {
    for (const char* folder : system_folders) add({"--ro-bind-try", folder, folder});
    if (const auto file = resolved(resolver_file); access.network && !file.empty()) add({"--ro-bind", file, file});
  } else {
    add({"--ro-bind", "/", "/"});
  }
  // /dev and /proc go over the root, and under the rest: a workspace may be in /dev/shm.
  auto mounts = mounts_for(access);
  if (const auto root = mounts.extract("/")) add_mount(launch, root.key(), root.mapped());
  add({"--dev", "/dev", "--proc", "/proc", "--ro-bind", sandbox.toolcell_spawn, sandbox.toolcell_spawn_inside()});
  for (const auto& [target, mount] : mounts) {
    // bubblewrap makes such a target in the private folder, and would follow a link that a command left there.
    if (!access.private_tmp.empty() && is_within(target, {"/tmp"})) {
      open_without_links(access.private_tmp / target.lexically_relative("/tmp"));
    }
    add_mount(launch, target, mount);
  }
  if (access.narrowed) add({"--remount-ro", "/"});
  add({"--", sandbox.toolcell_spawn_inside()});
}

void confine_with_landlock(const Sandbox& sandbox, Plan& plan) {
  const Access& access = sandbox.access;
  plan.switches.landlock = true;
  if (!access.network) plan.switches.sockets = Sockets::none;

  plan.writable = {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"};
  plan.writable.insert(plan.writable.end(), access.writable.begin(), access.writable.end());
  if (!access.private_tmp.empty()) {
    plan.writable.push_back(access.private_tmp);
  } else if (!access.writable.empty()) {
    // Semaphores live here, and it is no less public than /tmp.
    plan.writable.push_back(resolved("/dev/shm"));
  }

  if (!access.narrowed) {
    plan.readable = {"/"};
    return;
  }
  // The rest of /proc would show the command lines of other sessions.
  plan.readable = {"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu"};
  plan.readable.insert(plan.readable.end(), {resolved(resolver_file), sandbox.toolcell_spawn});
  for (const char* folder : system_folders) plan.readable.push_back(resolved(folder));
  plan.readable.insert(plan.readable.end(), access.readable.begin(), access.readable.end());
}

/// Landlock refuses what bubblewrap hides, and many a program that can do without a file gives up when it is refused.
void avoid_unreadable_folders(const Access& access, Variables& variables) {
  Paths open = access.readable;
  open.insert(open.end(), access.writable.begin(), access.writable.end());
  open.push_back(access.private_tmp);
  for (const char* folder : system_folders) open.push_back(resolved(folder));
  const auto is_refused = [&](const fs::path& folder) {
    std::error_code unreachable;
    return folder.is_absolute() && !is_within(fs::weakly_canonical(folder, unreachable), open);
  };

  if (is_refused(value_of(variables, "HOME"))) variables["HOME"] = access.private_tmp;
  if (is_refused(value_of(variables, "XDG_CONFIG_HOME"))) variables.erase("XDG_CONFIG_HOME");
  auto folders = split(value_of(variables, "PATH"), ':');
  std::erase_if(folders, is_refused);
  variables.erase("PATH");
  if (!folders.empty()) variables["PATH"] = join(folders, ":");
}

}  // namespace

fs::path resolved(const fs::path& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

fs::path existing_root(const fs::path& path) {
  std::error_code error;
  fs::path root = fs::canonical(path, error);
  if (error) throw std::runtime_error(concat("cannot use ", path.native(), " in the sandbox: ", error.message()));
  return root;
}

void add_mount(Launch& launch, const fs::path& target, const Mount& mount) {
  Descriptor source = open_without_links(mount.source);
  if (!source) return;
  const auto number = std::to_string(first_wrapper_fd + launch.wrapper_descriptors.size());
  launch.wrapper_descriptors.push_back(std::move(source));
  launch.wrapper.insert(launch.wrapper.end(), {mount.writable ? "--bind-fd" : "--ro-bind-fd", number, target});
}

bool is_within(const fs::path& path, const Paths& roots) {
  return std::ranges::any_of(roots, [&](const fs::path& root) { return toolcell::is_within(path, root); });
}

Access Access::from(const fs::path& workspace, const SandboxOptions& options) {
  Access access{.projects = {existing_root(workspace)},
                .narrowed = options.readable_roots.has_value(),
                .network = options.network};
  for (const auto& root : options.writable_roots) access.projects.push_back(existing_root(workspace / root));

  if (options.mode == SandboxMode::workspace_write) {
    access.writable = access.projects;
    if (!access.narrowed && !options.private_tmp) {
      for (const fs::path folder : {std::string("/tmp"), value_of(harness_variables(), "TMPDIR")}) {
        if (folder.is_absolute() && !resolved(folder).empty()) access.writable.push_back(resolved(folder));
      }
    }
  }

  access.readable = access.projects;
  for (const auto& name : options.read_only_names) {
    if (name.starts_with('/')) {
      access.readable.push_back(access.read_only_roots.emplace_back(existing_root(name)));
    } else {
      access.read_only_names.push_back(name);
    }
  }
  for (const auto& root : options.readable_roots.value_or(Paths())) {
    access.readable.push_back(existing_root(workspace / root));
  }
  std::erase_if(access.readable, [&](const fs::path& root) { return is_within(root, access.writable); });
  return access;
}

bool Access::can_write(const fs::path& path) const {
  // A relative path starts wherever the command does.
  if (path.is_relative()) return true;
  Paths changeable = writable;
  if (!private_tmp.empty()) changeable.push_back(private_tmp);
  fs::path so_far;
  return std::ranges::any_of(path,
                             [&](const fs::path& part) { return is_within(resolved(so_far /= part), changeable); });
}

void Sandbox::confine(Launch& launch) const {
  launch.plan.switches.kill_daemons = true;
  if (backend.bubblewrap.empty()) {
    confine_with_landlock(*this, launch.plan);
  } else {
    confine_with_bubblewrap(*this, launch);
  }
}

void Sandbox::describe_in(Variables& variables) const {
  const bool mounts = !backend.bubblewrap.empty();
  variables["TOOLCELL_SANDBOX"] = mounts ? "bubblewrap" : "landlock";
  if (!access.network) variables["TOOLCELL_SANDBOX_NETWORK_DISABLED"] = "1";
  if (!access.private_tmp.empty()) variables["TMPDIR"] = mounts ? "/tmp" : access.private_tmp.string();
  if (!mounts && access.narrowed) avoid_unreadable_folders(access, variables);
}

fs::path Sandbox::toolcell_spawn_inside() const {
  return backend.bubblewrap.empty() ? toolcell_spawn : toolcell_spawn_in_bubblewrap;
}

}  // namespace toolcell::process
