#include "process/sandbox.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/concat.hpp"
#include "files/letter_case.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;
using files::ProtectedPath;

/// Mounts do not stop a command from writing to a named pipe or connecting to a socket, and Landlock does.
void add_landlock_under_bubblewrap(const Access& access, Plan& plan) {
  plan.switches.landlock_rules = landlock_version() >= landlock_with_renames;
  plan.readable = {"/"};
  plan.writable.emplace_back("/dev");
  if (!access.private_tmp.empty()) plan.writable.emplace_back("/tmp");
}

void confine_with_landlock(const Sandbox& sandbox, Plan& plan) {
  const Access& access = sandbox.access;
  plan.switches.confinement = Confinement::landlock;
  plan.switches.landlock_rules = true;
  plan.switches.may_change_metadata = !access.writable.empty() || !access.private_tmp.empty();

  // The rest of /dev has the user's other terminals and, for root, the disks.
  plan.hidden.emplace_back("/dev");
  plan.writable.insert(plan.writable.end(), common_devices.begin(), common_devices.end());
  if (!access.private_tmp.empty()) {
    plan.writable.push_back(access.private_tmp);
  } else if (!access.writable.empty()) {
    // Semaphores live here, and it is no less public than /tmp.
    plan.writable.push_back(existing_path("/dev/shm"));
  }

  plan.readable.assign(access.readable.begin(), access.readable.end());
  if (!access.narrowed) {
    plan.readable.emplace_back("/");
    return;
  }
  // The rest of /proc would show the command lines of other sessions.
  plan.readable.insert(plan.readable.end(), {"/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu",
                                             existing_path(resolver_file), sandbox.toolcell_spawn});
  for (const char* folder : system_folders) plan.readable.push_back(existing_path(folder));
}

/// A mount needs something to cover, and a command must not be the one to make the folder.
void make_hidden_folder(const Access& access, const fs::path& folder) {
  if (!is_within_any(folder, access.writable)) return;
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  ::mkdir(folder.c_str(), 0700);
}

/// Landlock hides a folder by a rule for every other entry of the folders above, which each command has to list. A
/// mount does without that, if the folder is there to be covered. In a writable folder the rules would not help.
bool takes_landlock_to_hide(const Sandbox& sandbox, const fs::path& folder) {
  if (is_within_any(folder, sandbox.access.writable)) return false;
  std::error_code missing;
  return !sandbox.backend.bubblewrap || !fs::is_directory(folder, missing);
}

/// Whether a command could change a protected path in spite of the back end.
bool is_exposed(const Sandbox& sandbox, const ProtectedPath& path) {
  const auto is_writable = [&](const fs::path& real) { return is_within_any(real, sandbox.access.writable); };
  const auto& bubblewrap = sandbox.backend.bubblewrap;
  if (std::ranges::any_of(path.place.links, is_writable) && !(bubblewrap && bubblewrap->allows_inner_mounts))
    return true;
  const fs::path& real = path.place.real;
  if (real.empty()) return true;
  if (!is_writable(real)) return false;
  // A mount needs a file to cover, and on some file systems does not cover other spellings.
  return !bubblewrap || !files::id_of(real) || files::ignores_case(real);
}

/// A mount does not cover a file's other hard links. Those are usually in a package manager's cache, out of reach.
bool may_have_writable_link(const Access& access, const fs::path& real) {
  struct stat status{};
  return is_within_any(real, access.writable) && ::stat(real.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_nlink > 1;
}

/// Also starts to watch the trusted files among what is exposed.
SandboxStatus status_of(const Sandbox& sandbox, const std::vector<ProtectedPath>& protected_paths) {
  const Backend& backend = sandbox.backend;
  SandboxStatus status{.backend = backend.bubblewrap ? SandboxBackend::bubblewrap : SandboxBackend::landlock,
                       .bubblewrap = backend.bubblewrap.value_or(Bubblewrap()).program,
                       .passed_over = backend.passed_over};
  if (!backend.bubblewrap && !backend.passed_over.empty()) {
    status.warnings.push_back(concat("commands run under Landlock, which cannot keep .git read-only (",
                                     join(backend.passed_over, "; "), ')'));
  }
  if (sandbox.access.writable.empty()) return status;

  std::set<std::string> writable_files;
  for (const ProtectedPath& path : protected_paths) {
    if (path.trusted && may_have_writable_link(sandbox.access, path.place.real)) path.trusted->watch();
    if ((!path.trusted && !path.hidden) || !is_exposed(sandbox, path)) continue;
    if (path.trusted) path.trusted->watch();
    if (path.hidden) status.hides_state_folder = false;
    if (existing_path(path.name).empty()) continue;
    if (path.hidden) {
      status.warnings.push_back(concat("commands can read and change the credentials in ", path.name,
                                       "; set XDG_STATE_HOME to a folder that commands cannot write in"));
    } else {
      writable_files.insert(path.name);
    }
  }
  if (!writable_files.empty()) {
    status.warnings.push_back(
        concat("commands can change what is trusted outside the sandbox: ", join(writable_files, ", "),
               ". This run refuses what has changed, but a later run is not protected"));
  }
  return status;
}

/// Landlock refuses what bubblewrap hides, and many programs that can do without a file give up when it is refused.
void avoid_unreadable_folders(const Access& access, Variables& variables) {
  Paths open = access.readable;
  open.insert(open.end(), access.writable.begin(), access.writable.end());
  open.push_back(access.private_tmp);
  for (const char* folder : system_folders) open.push_back(existing_path(folder));
  const auto is_refused = [&](const fs::path& folder) {
    std::error_code unreachable;
    return folder.is_absolute() && !is_within_any(fs::weakly_canonical(folder, unreachable), open);
  };

  if (is_refused(value_of(variables, "HOME"))) variables["HOME"] = access.private_tmp;
  if (is_refused(value_of(variables, "XDG_CONFIG_HOME"))) variables.erase("XDG_CONFIG_HOME");
  auto folders = split(value_of(variables, "PATH"), ':');
  std::erase_if(folders, is_refused);
  variables.erase("PATH");
  if (!folders.empty()) variables["PATH"] = join(folders, ":");
}

}  // namespace

SandboxStatus Sandbox::confine(Launch& launch) const {
  Plan& plan = launch.plan;
  plan.switches.kill_daemons = true;
  plan.switches.network = access.network;
  plan.switches.unix_sockets = allows_unix_sockets();
  plan.switches.user = access.owner.value_or(files::Owner()).user;
  plan.switches.group = access.owner.value_or(files::Owner()).group;
  plan.writable.assign(access.writable.begin(), access.writable.end());

  const auto protected_paths = files::protected_paths(access.protection);
  for (const ProtectedPath& path : protected_paths) {
    if (!path.hidden || path.place.real.empty()) continue;
    if (backend.bubblewrap) make_hidden_folder(access, path.place.real);
    if (takes_landlock_to_hide(*this, path.place.real)) plan.hidden.push_back(path.place.real);
  }
  if (backend.bubblewrap) {
    confine_with_bubblewrap(*backend.bubblewrap, toolcell_spawn, access, protected_paths, launch);
    add_landlock_under_bubblewrap(access, plan);
  } else {
    confine_with_landlock(*this, plan);
  }
  return status_of(*this, protected_paths);
}

void Sandbox::describe_in(Variables& variables) const {
  const bool mounts = backend.bubblewrap.has_value();
  variables["TOOLCELL_SANDBOX"] = mounts ? "bubblewrap" : "landlock";
  if (!access.network) variables["TOOLCELL_SANDBOX_NETWORK_DISABLED"] = "1";
  if (!access.private_tmp.empty()) variables["TMPDIR"] = mounts ? "/tmp" : access.private_tmp.string();
  if (!mounts && access.narrowed) avoid_unreadable_folders(access, variables);
}

fs::path Sandbox::toolcell_spawn_inside() const {
  return backend.bubblewrap ? toolcell_spawn_in_bubblewrap : toolcell_spawn;
}

bool Sandbox::allows_unix_sockets() const { return access.network || landlock_version() >= landlock_with_unix_sockets; }

}  // namespace toolcell::process
