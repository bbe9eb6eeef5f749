#include "process/backend.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <tuple>

#include "base/concat.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

/// What came of trying a back end.
struct Trial {
  /// Why the back end cannot work here, or empty if it works.
  std::string failure{};
  bool allows_inner_mounts = true;
};

/// By the path of `bwrap`, which is empty for Landlock. Shared by all sessions.
class TrialCache {
 public:
  std::optional<Trial> find(const fs::path& bubblewrap) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(bubblewrap);
    if (found == entries_.end() || Clock::now() >= found->second.expiry) return std::nullopt;
    return found->second.trial;
  }

  void record(const fs::path& bubblewrap, const Trial& trial) {
    const std::scoped_lock lock(mutex_);
    // Somebody may be mending the cause of a failure.
    entries_[bubblewrap] = {trial, trial.failure.empty() ? never : Clock::now() + std::chrono::minutes(1)};
  }

 private:
  struct Entry {
    Trial trial;
    Clock::time_point expiry;
  };

  std::mutex mutex_;
  std::map<fs::path, Entry> entries_;
};

bool mentions(std::string_view text, std::string_view words) { return text.find(words) != std::string_view::npos; }

bool namespaces_are_turned_off() {
  return std::ranges::any_of(std::array{"user", "mnt", "pid", "ipc", "net"}, [](const char* kind) {
    return files::start_of_file(concat("/proc/sys/user/max_", kind, "_namespaces"), 2) == "0\n";
  });
}

/// Whether a failure came of a lack of processes, memory, descriptors or namespaces, which a command could bring about.
/// bubblewrap and the loader run without a locale, so their words are always these.
bool is_shortage(std::string_view failure) {
  if (mentions(failure, "ENOSPC") || mentions(failure, "No space left")) return !namespaces_are_turned_off();
  constexpr std::array signs{"Resource temporarily unavailable",
                             "annot allocate",
                             "ut of memory",
                             "bad_alloc",
                             "Too many open files",
                             "Error 23",
                             "Error 24",
                             "failed to map segment"};
  return std::ranges::any_of(signs, [&](const char* sign) { return mentions(failure, sign); });
}

/// Sets up a whole sandbox and runs nothing in it. Returns why that can never work, or nothing.
Awaitable<std::string> start_empty_sandbox(ProcessScope& scope, Bubblewrap bubblewrap, std::stop_token stop) {
  Sandbox sandbox;
  sandbox.access.readable = {"/"};
  if (!bubblewrap.program.empty()) sandbox.backend.bubblewrap = bubblewrap;
  sandbox.toolcell_spawn = scope.toolcell_spawn();
  Launch launch;
  // A link in the sandbox's own /dev.
  if (sandbox.backend.bubblewrap) launch.plan.read_only.emplace_back("/dev/stdin");
  sandbox.confine(launch);
  try {
    co_await scope.start(std::move(launch), nullptr, stop);
  } catch (const StartError& error) {
    // Other errors, such as running out of descriptors here, say nothing about the back end either.
    if (!is_shortage(error.what())) co_return error.what();
    throw std::runtime_error(concat("the system is too short of something to set up the sandbox: ", error.what()));
  }
  co_return "";
}

Awaitable<Trial> try_out(ProcessScope& scope, fs::path program, std::stop_token stop) {
  static TrialCache cache;
  if (auto known = cache.find(program)) co_return *known;
  Bubblewrap bubblewrap{program, true};
  Trial trial;
  trial.failure = co_await start_empty_sandbox(scope, bubblewrap, stop);
  if (mentions(trial.failure, inner_mount_failure) || mentions(trial.failure, "--cap-add")) {
    trial.allows_inner_mounts = bubblewrap.allows_inner_mounts = false;
    trial.failure = co_await start_empty_sandbox(scope, bubblewrap, stop);
  }
  cache.record(program, trial);
  co_return trial;
}

Paths bubblewrap_candidates(const SandboxOptions& options, const fs::path& our_own) {
  if (!options.bubblewrap.empty()) return {fs::absolute(options.bubblewrap)};
  Paths candidates{our_own};
  for (const fs::path folder : split(value_of(harness_variables(), "PATH"), ':')) {
    if (folder.is_absolute()) candidates.push_back(folder / "bwrap");
  }
  return candidates;
}

Paths find_bubblewraps(const SandboxOptions& options, const Paths& projects, const fs::path& toolcell_spawn,
                       std::vector<std::string>& passed_over) {
  const fs::path our_own = toolcell_spawn.parent_path() / "bwrap";
  Paths found;
  std::error_code missing;
  for (const auto& candidate : bubblewrap_candidates(options, our_own)) {
    const fs::path program = fs::canonical(candidate, missing);
    if (!missing && ::access(program.c_str(), X_OK) == 0 && !is_within_any(program, found)) found.push_back(program);
  }
  if (found.empty()) {
    passed_over.push_back(options.bubblewrap.empty()
                              ? "bubblewrap: bwrap is not installed"
                              : concat("bubblewrap: ", options.bubblewrap.native(), " is not a program"));
  }
  // If toolcell itself is in the workspace, its bwrap is no easier to replace than toolcell-spawn, which runs anyway.
  const fs::path trusted = is_within_any(toolcell_spawn, projects) ? fs::canonical(our_own, missing) : "";
  std::erase_if(found, [&](const fs::path& program) {
    if (!is_within_any(program, projects) || program == trusted) return false;
    passed_over.push_back(concat("bubblewrap: ", program.native(), " is inside the workspace or a writable root"));
    return true;
  });
  return found;
}

/// If none works, the error ends with `advice`.
Awaitable<Backend> choose_backend(ProcessScope& scope, const SandboxOptions& options, const Paths& projects,
                                  const char* advice, std::stop_token stop) {
  Backend backend;
  Paths candidates;
  if (options.backend != SandboxBackend::landlock)
    candidates = find_bubblewraps(options, projects, scope.toolcell_spawn(), backend.passed_over);
  if (options.backend != SandboxBackend::bubblewrap) candidates.emplace_back();

  for (const auto& candidate : candidates) {
    const Trial trial = co_await try_out(scope, candidate, stop);
    if (trial.failure.empty()) {
      if (!candidate.empty()) backend.bubblewrap = Bubblewrap{candidate, trial.allows_inner_mounts};
      co_return backend;
    }
    backend.passed_over.push_back(concat(candidate.empty() ? "Landlock: " : "bubblewrap: ", trial.failure));
  }
  throw std::runtime_error(concat("no sandbox works here (", join(backend.passed_over, "; "), "); ", advice));
}

/// Another process removes the folder, so that it goes even if the harness is killed, and no strand waits for that.
Awaitable<fs::path> make_private_tmp(ProcessScope& scope, std::optional<files::Owner> owner) {
  std::string folder = fs::canonical(fs::temp_directory_path()) / "toolcell-XXXXXX";
  if (!::mkdtemp(folder.data())) throw_errno("cannot make " + folder);
  // Without the right to give it away, commands still have the capability to write there.
  if (owner) std::ignore = ::chown(folder.c_str(), owner->user, owner->group);
  Launch keeper;
  keeper.plan.owned_folder = folder;
  const std::stop_token unstoppable;
  try {
    Process process = co_await scope.start(std::move(keeper), nullptr, unstoppable);
    co_await process.wait(never, unstoppable);
  } catch (...) {
    ::rmdir(folder.c_str());
    throw;
  }
  co_return folder;
}

}  // namespace

Awaitable<Sandbox> open_sandbox(ProcessScope& scope, fs::path workspace, SandboxOptions options, std::stop_token stop) {
  Sandbox sandbox;
  Access& access = sandbox.access = Access::from(workspace, options);
  sandbox.toolcell_spawn = scope.toolcell_spawn();
  constexpr const char* advice =
      "allow user namespaces for bubblewrap, use Linux 6.2 or later with Landlock on, or choose danger-full-access if "
      "a container or virtual machine already confines the commands";
  sandbox.backend = co_await choose_backend(scope, options, access.protection.projects, advice, stop);
  if (options.private_tmp || options.readable_roots)
    access.private_tmp = co_await make_private_tmp(scope, access.owner);
  co_return sandbox;
}

Awaitable<Bubblewrap> find_bubblewrap(ProcessScope& scope, fs::path preferred, Paths projects, std::stop_token stop) {
  const SandboxOptions options{.backend = SandboxBackend::bubblewrap, .bubblewrap = std::move(preferred)};
  constexpr const char* advice = "containers need bubblewrap and user namespaces, and Landlock cannot stand in";
  const Backend backend = co_await choose_backend(scope, options, projects, advice, stop);
  co_return backend.bubblewrap.value_or(Bubblewrap());
}

}  // namespace toolcell::process
