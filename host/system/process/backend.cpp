#include "process/backend.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>

#include "base/concat.hpp"

namespace toolcell::process {
namespace {

namespace fs = std::filesystem;

/// What came of trying each back end: the reason for a failure, or nothing. Shared by all sessions.
class Verdicts {
 public:
  std::optional<std::string> find(const fs::path& bubblewrap) {
    const std::scoped_lock lock(mutex_);
    const auto found = verdicts_.find(bubblewrap);
    if (found == verdicts_.end() || Clock::now() >= found->second.expiry) return std::nullopt;
    return found->second.failure;
  }

  void record(const fs::path& bubblewrap, const std::string& failure) {
    const std::scoped_lock lock(mutex_);
    // A failure may have come of a passing shortage of processes or namespaces.
    verdicts_[bubblewrap] = {failure, failure.empty() ? never : Clock::now() + std::chrono::seconds(1)};
  }

 private:
  struct Verdict {
    std::string failure;
    Clock::time_point expiry;
  };

  std::mutex mutex_;
  std::map<fs::path, Verdict> verdicts_;
};

/// Sets up a whole sandbox and runs nothing in it. Returns why that failed, or nothing.
Awaitable<std::string> try_out(ProcessScope& scope, fs::path bubblewrap, std::stop_token stop) {
  static Verdicts verdicts;
  if (auto known = verdicts.find(bubblewrap)) co_return *known;

  Sandbox trial;
  trial.access.readable = {"/"};
  trial.backend.bubblewrap = bubblewrap;
  trial.toolcell_spawn = scope.toolcell_spawn();
  Launch launch;
  trial.confine(launch);
  std::string failure;
  try {
    co_await scope.start(std::move(launch), nullptr, stop);
  } catch (const StartError& error) {
    // Other errors, such as running out of descriptors, say nothing about the back end.
    failure = error.what();
  }
  verdicts.record(bubblewrap, failure);
  co_return failure;
}

Paths bubblewrap_candidates(const SandboxOptions& options, const fs::path& our_own) {
  if (!options.bubblewrap.empty()) return {fs::absolute(options.bubblewrap)};
  Paths candidates{our_own};
  for (const fs::path folder : split(value_of(harness_variables(), "PATH"), ':')) {
    if (folder.is_absolute()) candidates.push_back(folder / "bwrap");
  }
  return candidates;
}

Paths find_bubblewraps(const SandboxOptions& options, const Access& access, const fs::path& toolcell_spawn,
                       std::vector<std::string>& passed_over) {
  const fs::path our_own = toolcell_spawn.parent_path() / "bwrap";
  Paths found;
  std::error_code missing;
  for (const auto& candidate : bubblewrap_candidates(options, our_own)) {
    const fs::path program = fs::canonical(candidate, missing);
    if (!missing && ::access(program.c_str(), X_OK) == 0 && !is_within(program, found)) found.push_back(program);
  }
  if (found.empty()) {
    passed_over.push_back(options.bubblewrap.empty()
                              ? "bubblewrap: no bwrap is on PATH"
                              : concat("bubblewrap: ", options.bubblewrap.native(), " is not a program"));
  }
  // If toolcell itself is in the workspace, its bwrap is no easier to replace than toolcell-spawn, which runs anyway.
  const fs::path trusted = is_within(toolcell_spawn, access.projects) ? fs::canonical(our_own, missing) : "";
  std::erase_if(found, [&](const fs::path& program) {
    if (!is_within(program, access.projects) || program == trusted) return false;
    passed_over.push_back(concat("bubblewrap: ", program.native(), " is inside the workspace or a writable root"));
    return true;
  });
  return found;
}

/// If none works, the error ends with `advice`.
Awaitable<Backend> choose_backend(ProcessScope& scope, const SandboxOptions& options, const Access& access,
                                  const char* advice, std::stop_token stop) {
  Backend backend;
  Paths candidates;
  if (options.backend != SandboxBackend::landlock)
    candidates = find_bubblewraps(options, access, scope.toolcell_spawn(), backend.passed_over);
  if (options.backend != SandboxBackend::bubblewrap) candidates.emplace_back();

  for (const auto& candidate : candidates) {
    const std::string failure = co_await try_out(scope, candidate, stop);
    if (failure.empty()) {
      backend.bubblewrap = candidate;
      co_return backend;
    }
    backend.passed_over.push_back(concat(candidate.empty() ? "Landlock: " : "bubblewrap: ", failure));
  }
  throw std::runtime_error(concat("no sandbox works here (", join(backend.passed_over, "; "), "); ", advice));
}

/// Another process removes the folder, so that it goes even if the harness is killed, and no strand waits for that.
Awaitable<fs::path> make_private_tmp(ProcessScope& scope) {
  std::string folder = fs::canonical(fs::temp_directory_path()) / "toolcell-XXXXXX";
  if (!::mkdtemp(folder.data())) throw_errno("cannot make " + folder);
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
  sandbox.access = Access::from(workspace, options);
  sandbox.toolcell_spawn = scope.toolcell_spawn();
  constexpr const char* advice = "install bubblewrap, or choose danger-full-access to run commands unconfined";
  sandbox.backend = co_await choose_backend(scope, options, sandbox.access, advice, stop);
  if (options.private_tmp || options.readable_roots) sandbox.access.private_tmp = co_await make_private_tmp(scope);
  co_return sandbox;
}

Awaitable<fs::path> find_bubblewrap(ProcessScope& scope, fs::path preferred, Paths projects, std::stop_token stop) {
  const SandboxOptions options{.backend = SandboxBackend::bubblewrap, .bubblewrap = std::move(preferred)};
  const Access access{.projects = std::move(projects)};
  constexpr const char* advice = "containers need bubblewrap and user namespaces, and Landlock cannot stand in";
  const Backend backend = co_await choose_backend(scope, options, access, advice, stop);
  co_return backend.bubblewrap;
}

}  // namespace toolcell::process
