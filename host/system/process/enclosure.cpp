#include "process/enclosure.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "base/spawn.hpp"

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
  add_private_configuration(hidden);
  Paths systems;
  for (const char* folder : system_folders) systems.push_back(resolved(folder));

  Paths covered;
  for (const auto& path : hidden) {
    // Some accounts have /usr/sbin for a home, and nothing would run without it.
    if (std::ranges::find(systems, path) != systems.end()) continue;
    for (std::size_t index = 0; index < systems.size(); ++index) {
      if (!is_within(path, {systems[index]})) continue;
      const fs::path inside = system_folders.at(index) / path.lexically_relative(systems[index]);
      if (!is_within(inside, covered)) covered.push_back(inside);
    }
  }
  return covered;
}

}  // namespace

Launch Enclosure::plan(const Layout& layout) {
  Launch launch;
  directory_ = layout.scratch.front();
  launch.plan.directory = directory_;
  launch.plan.switches.resident = true;
  std::tie(entrance_, launch.input) = socket_pair(SOCK_SEQPACKET);
  const auto add = [&](std::initializer_list<std::string> words) {
    launch.wrapper.insert(launch.wrapper.end(), words);
  };

  add({layout.bubblewrap, "--unshare-all", "--unshare-user", "--as-pid-1", "--hostname", "localhost", "--chdir", "/"});
  // A further user namespace would come with every capability.
  add({"--uid", nobody, "--gid", nobody, "--cap-drop", "ALL", "--disable-userns"});
  for (const char* folder : system_folders) add({"--ro-bind-try", folder, folder});
  Paths sealed{"/dev", "/"};
  for (const auto& path : paths_to_cover(layout.hidden)) {
    if (std::error_code gone; fs::is_directory(path, gone)) {
      add({"--tmpfs", sealed.emplace_back(path)});
    } else if (!gone) {
      add({"--ro-bind", "/dev/null", path});
    }
  }
  add({"--dev", "/dev", "--proc", "/proc", "--ro-bind", layout.toolcell_spawn, toolcell_spawn_in_bubblewrap});

  Paths scratch = layout.scratch;
  scratch.insert(scratch.end(), {"/tmp", "/dev/shm"});
  for (const auto& folder : scratch) add({"--size", std::to_string(layout.folder_bytes), "--tmpfs", folder});
  for (const auto& [inside, outside] : layout.readable) add_mount(launch, inside, {outside, false});
  for (const auto& folder : sealed) add({"--remount-ro", folder});
  add({"--", toolcell_spawn_in_bubblewrap});
  return launch;
}

Descriptor Enclosure::take_folder() {
  std::vector<Descriptor> received = receive_descriptors(entrance_.get());
  if (received.empty()) throw std::runtime_error("this process has no descriptor left for its folder");
  return std::move(received.front());
}

void Enclosure::admit(Launch& launch) const {
  launch.entrance = entrance_.get();
  launch.plan.directory = directory_;
  launch.plan.switches.keep_jobs = true;
  launch.plan.switches.sockets = Sockets::contained;
}

}  // namespace toolcell::process
