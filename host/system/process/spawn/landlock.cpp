#include "process/spawn/landlock.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "base/concat.hpp"
#include "base/paths.hpp"
#include "files/paths.hpp"

namespace toolcell::process {
namespace {

// From linux/landlock.h, which is newer than the headers that we build against.
namespace landlock {

constexpr long add_rule = 445, restrict_self = 446;
constexpr int path_beneath = 1;

using Rights = std::uint64_t;
constexpr Rights execute = 1U << 0U, write_file = 1U << 1U, read_file = 1U << 2U, read_dir = 1U << 3U;
constexpr Rights truncate = 1U << 14U, device_ioctl = 1U << 15U, resolve_unix = 1U << 16U;
constexpr Rights all_of_version_2 = truncate - 1;
constexpr Rights for_reading = execute | read_file | read_dir;
constexpr Rights for_single_files = execute | write_file | read_file | truncate | device_ioctl;
constexpr std::uint64_t scope_abstract_sockets = 1U << 0U, scope_signals = 1U << 1U;

struct Handled {
  Rights files;
  Rights network;
  std::uint64_t scopes;
};

struct [[gnu::packed]] PathRule {
  Rights allowed;
  std::int32_t fd;
};

}  // namespace landlock

/// All that this kernel can refuse.
landlock::Handled handled_rights(long version, bool network) {
  using namespace landlock;
  Handled handled{all_of_version_2, 0, 0};
  if (version >= landlock_with_truncation) handled.files |= landlock::truncate;
  if (version >= landlock_with_device_ioctls) handled.files |= device_ioctl;
  if (version >= landlock_with_scopes) handled.scopes = scope_signals | (network ? 0 : scope_abstract_sockets);
  // No rule grants this, which leaves the sockets that the command has made itself.
  if (version >= landlock_with_unix_sockets && !network) handled.files |= resolve_unix;
  return handled;
}

class Ruleset {
 public:
  explicit Ruleset(const landlock::Handled& handled)
      : for_writing_(handled.files & ~landlock::resolve_unix),
        rules_(static_cast<int>(
            check(::syscall(landlock_create_ruleset, &handled, sizeof handled, 0), "cannot make Landlock rules"))) {}

  void allow_writing(int fd) { allow(fd, for_writing_); }

  /// A rule covers a whole tree. So the folders above a hidden one can only be listed, and each of their other entries
  /// gets a rule of its own.
  void allow_reading(int fd, const std::filesystem::path& path, const std::vector<std::string>& hidden) {
    if (std::ranges::count(hidden, path.native()) > 0) return;
    const auto is_below = [&](const std::string& folder) { return is_within(folder, path); };
    if (std::ranges::none_of(hidden, is_below)) {
      allow(fd, landlock::for_reading);
      return;
    }

    allow(fd, landlock::read_dir);
    std::vector<std::string> names = files::names_in(path);
    // A folder may let its entries be reached without letting them be listed.
    for (const std::string& folder : names.empty() ? hidden : std::vector<std::string>()) {
      if (is_below(folder)) names.push_back(*std::filesystem::path(folder).lexically_relative(path).begin());
    }
    for (const std::string& name : names) {
      const Descriptor entry(::openat(fd, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
      if (entry) allow_reading(entry.get(), path / name, hidden);
    }
  }

  void enforce() { check(::syscall(landlock::restrict_self, rules_.get(), 0), "cannot enforce Landlock rules"); }

 private:
  void allow(int fd, landlock::Rights rights) {
    struct stat status{};
    // A mount whose server has gone cannot be asked, and cannot be read either.
    if (::fstat(fd, &status) != 0) return;
    if (!S_ISDIR(status.st_mode)) rights &= landlock::for_single_files;
    if (rights == 0) return;
    const landlock::PathRule rule{rights, fd};
    check(::syscall(landlock::add_rule, rules_.get(), landlock::path_beneath, &rule, 0), "cannot add a Landlock rule");
  }

  landlock::Rights for_writing_;
  Descriptor rules_;
};

}  // namespace

void apply_landlock_rules(const Plan& plan) {
  const long version = landlock_version();
  if (version < 0) throw std::runtime_error("this kernel has no Landlock, or has it turned off");
  // Without mounts, nothing else would keep a command from truncating a file.
  if (plan.switches.confinement == Confinement::landlock && version < landlock_with_truncation)
    throw std::runtime_error(concat("this kernel has version ", version, ", and version 3 (Linux 6.2) is needed"));

  Ruleset rules(handled_rights(version, plan.switches.network));
  for (const auto& path : plan.readable) {
    if (const Descriptor opened = open_without_links(path)) rules.allow_reading(opened.get(), path, plan.hidden);
  }
  for (const auto& path : plan.writable) {
    if (const Descriptor opened = open_without_links(path)) rules.allow_writing(opened.get());
  }
  // Opening /dev/stdout leads to the terminal's own path.
  if (plan.switches.terminal) rules.allow_writing(STDIN_FILENO);
  rules.enforce();
}

}  // namespace toolcell::process
