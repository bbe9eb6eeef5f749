#include "process/container_sandbox.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/paths.hpp"
#include "base/spawn.hpp"
#include "files/state_folder.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

constexpr const char* nobody = "65534";

/// Inside, the user has another name but still owns what the harness's user does, which for root is /etc/shadow.
void add_private_configuration(std::set<fs::path>& hidden) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry("/etc", fs::directory_options::skip_permission_denied, error), end;
       !error && entry != end; entry.increment(error)) {
    std::error_code gone;
    if ((entry->symlink_status(gone).permissions() & fs::perms::others_read) != fs::perms::none) continue;
    hidden.insert(entry->path());
    entry.disable_recursion_pending();
  }
}

/// Where the hidden paths would be seen, without those that another covers. /lib is often /usr/lib once more.
Paths paths_to_cover(const Paths& named) {
  std::set<fs::path> hidden(named.begin(), named.end());
  hidden.insert(existing_path(files::state_folder()));
  add_private_configuration(hidden);
  Paths systems;
  for (const char* folder : system_folders) systems.push_back(existing_path(folder));

  Paths covered;
  for (const auto& path : hidden) {
    // Some accounts have /usr/sbin for a home, and nothing would run without it.
    if (std::ranges::find(systems, path) != systems.end()) continue;
    for (std::size_t index = 0; index < systems.size(); ++index) {
      if (!is_within(path, systems[index])) continue;
      const fs::path inside = system_folders.at(index) / path.lexically_relative(systems[index]);
      if (!is_within_any(inside, covered)) covered.push_back(inside);
    }
  }
  return covered;
}

}  // namespace

Launch ContainerSandbox::plan(const ContainerLayout& layout) {
  Launch launch;
  directory_ = layout.scratch.front();
  launch.plan.directory = directory_;
  launch.plan.switches.container_init = true;
  std::tie(socket_, launch.input) = socket_pair(SOCK_SEQPACKET);

  BubblewrapCommand command(layout.bubblewrap, layout.toolcell_spawn, launch);
  command.add({"--unshare-all", "--hostname", "localhost", "--uid", nobody, "--gid", nobody});
  // A further user namespace would come with every capability.
  command.add({"--disable-userns"});
  command.mount_system_folders();
  Paths sealed{"/dev", "/"};
  for (const auto& path : paths_to_cover(layout.hidden)) {
    if (std::error_code gone; fs::is_directory(path, gone)) {
      command.add({"--tmpfs", sealed.emplace_back(path)});
    } else if (!gone) {
      command.add({"--ro-bind", "/dev/null", path});
    }
  }
  command.mount_dev_and_proc();

  Paths scratch = layout.scratch;
  scratch.insert(scratch.end(), {"/tmp", "/dev/shm"});
  for (const auto& folder : scratch) command.add({"--size", std::to_string(layout.folder_bytes), "--tmpfs", folder});
  const fs::path state_folder = existing_path(files::state_folder());
  for (const auto& [inside, outside] : layout.readable) {
    command.mount(outside, inside, false);
    if (is_within(state_folder, outside)) command.hide(inside / state_folder.lexically_relative(outside));
  }
  for (const auto& folder : sealed) command.add({"--remount-ro", folder});
  command.finish();
  return launch;
}

Descriptor ContainerSandbox::take_folder() {
  std::vector<Descriptor> received = receive_descriptors(socket_.get());
  if (received.empty()) throw std::runtime_error("this process has no descriptor left for its folder");
  return std::move(received.front());
}

void ContainerSandbox::confine(Launch& launch) const {
  launch.container_socket = socket_.get();
  launch.plan.directory = directory_;
  launch.plan.switches.keep_jobs = true;
  launch.plan.switches.confinement = Confinement::bubblewrap;
  // The container's file system shows none of the host's sockets.
  launch.plan.switches.unix_sockets = true;
}

}  // namespace toolcell::process
