#include <set>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/paths.hpp"
#include "patch/disk.hpp"
#include "patch/parse.hpp"
#include "patch/transaction.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using patch::real_path;

[[noreturn]] void reject(std::string_view reason) {
  throw ToolError(concat("patch rejected: ", reason), patch_error::rejected);
}

/// Resolves the folders of `path`, but not a link that it names itself.
fs::path real_entry(const fs::path& path) { return real_path(path.parent_path()) / path.filename(); }

/// The status of a file that still holds what the plan found in it.
std::optional<struct stat> unchanged_status(const fs::path& real, const std::optional<std::string>& expected) {
  const auto stored = patch::read_stored_file(real);
  if (!stored && !expected) return std::nullopt;
  if (stored && stored->content == expected) return stored->status;
  throw ToolError(concat(real.native(), " has changed since the patch was checked; nothing was written"),
                  patch_error::mismatch);
}

/// One change, in real paths. Either may be empty.
struct Job {
  fs::path write{};
  std::string_view content{};
  std::optional<struct stat> like{};
  fs::path remove{};
};

void refuse_shared_targets(const std::vector<Job>& jobs) {
  std::set<fs::path> targets;
  for (const Job& job : jobs) {
    for (const fs::path& target : {job.write, job.remove}) {
      if (target.empty() || targets.insert(target).second) continue;
      fail_verification(patch::Shape::envelope, patch_error::invalid,
                        "invalid patch: multiple operations target " + target.native());
    }
  }
}

void carry_out(const std::vector<Job>& jobs, bool backups) {
  patch::Transaction transaction(backups);
  const auto attempt = [&](std::string_view verb, const fs::path& file, const auto& step) {
    try {
      if (!file.empty()) step();
    } catch (const std::exception& error) {
      const std::string not_undone = transaction.roll_back();
      throw ToolError(concat("Failed to ", verb, " file ", file.native(), ": ", error.what(),
                             not_undone.empty() ? "\nNo file was changed." : not_undone),
                      patch_error::write_failed);
    }
  };
  for (const Job& job : jobs) {
    attempt("write", job.write, [&] { transaction.write(job.write, job.content, job.like); });
    attempt("delete", job.remove, [&] { transaction.remove(job.remove); });
  }
  transaction.commit();
}

}  // namespace

/// Where a path leads. The two differ if it names a symbolic link.
struct PatchWorkspace::Place {
  /// What removing it removes.
  fs::path entry;
  /// What reading and writing it reach.
  fs::path file;
};

PatchWorkspace::PatchWorkspace(const PatchOptions& options)
    : options_(options), root_(fs::canonical(options.workspace)) {
  options_.workspace = (fs::absolute(options.workspace) / ".").lexically_normal().parent_path();
}

// Links on the way to the workspace are the harness's own, and do not count against a path that repeats them.
fs::path PatchWorkspace::absolute(const fs::path& path) const {
  fs::path whole = (root_ / path).lexically_normal();
  if (is_within(whole, root_) || !is_within(whole, options_.workspace)) return whole;
  return (root_ / whole.lexically_relative(options_.workspace)).lexically_normal();
}

PatchWorkspace::Place PatchWorkspace::locate(const fs::path& path, bool follows_links) const {
  const fs::path named = absolute(path);
  Place place{.entry = real_entry(named), .file = real_path(named)};
  if (options_.access != PatchAccess::unconfined) {
    for (const fs::path& real : {place.entry, place.file}) {
      if (!is_within(real, root_)) reject("writing outside of the project: " + named.native());
      for (const std::string& name : options_.read_only_names) {
        const fs::path kept = (root_ / name / ".").lexically_normal().parent_path();
        if (is_within(real, kept) || is_within(real, real_path(kept)))
          reject(concat(name, " is read-only: ", named.native()));
      }
    }
  }
  if (!follows_links && place.file != named) reject("the path passes through a symbolic link: " + named.native());
  return place;
}

void PatchWorkspace::check_writable() const {
  if (options_.access == PatchAccess::read_only) reject("writing is blocked by read-only sandbox");
}

PatchPlan PatchWorkspace::plan(const Patch& patch, const fs::path& folder) const {
  const auto read = [&](const fs::path& path) -> std::optional<std::string> {
    auto stored = patch::read_stored_file(locate(path, patch::shape_of(patch) == patch::Shape::envelope).file);
    if (!stored) return std::nullopt;
    return std::move(stored->content);
  };
  return plan_patch(patch, read, absolute(folder));
}

void PatchWorkspace::write(const PatchPlan& plan) const {
  check_writable();
  const std::scoped_lock turn(*turn_);
  write_in_turn(plan);
}

PatchPlan PatchWorkspace::apply(const Patch& patch, const fs::path& folder) const {
  check_writable();
  const std::scoped_lock turn(*turn_);
  PatchPlan planned = plan(patch, folder);
  write_in_turn(planned);
  return planned;
}

void PatchWorkspace::write_in_turn(const PatchPlan& plan) const {
  const auto job_for = [&](const FileChange& change) -> Job {
    const Place source = locate(plan.folder / change.path, plan.follows_links);
    const auto status = unchanged_status(source.file, change.before);
    if (change.action == FileAction::remove) return {.remove = source.entry};
    if (change.move_to.empty()) return {source.file, change.after, status};

    const Place destination = locate(plan.folder / change.move_to, plan.follows_links);
    unchanged_status(destination.file, change.overwritten);
    const bool onto_itself = source.entry == destination.file || source.entry == destination.entry;
    return {destination.file, change.after, status, onto_itself ? fs::path() : source.entry};
  };
  std::vector<Job> jobs;
  for (const FileChange& change : plan.changes) {
    try {
      jobs.push_back(job_for(change));
    } catch (const std::system_error& error) {
      throw ToolError(concat("Failed to read ", absolute(plan.folder / change.path).native(), ": ", error.what()),
                      patch_error::mismatch);
    }
  }
  refuse_shared_targets(jobs);
  carry_out(jobs, options_.backups);
}

std::vector<fs::path> PatchWorkspace::paths(const Patch& patch, const fs::path& folder) const {
  std::set<fs::path> touched;
  const auto add = [&](const fs::path& path) {
    touched.insert(is_within(path, root_) ? path.lexically_relative(root_) : path);
  };
  for (const auto& section : patch::parse(patch)) {
    for (const auto spelling : {section.path, section.move_to}) {
      if (spelling.empty()) continue;
      const fs::path named = absolute(absolute(folder) / spelling);
      add(named);
      try {
        add(real_entry(named));
        add(real_path(named));
      } catch (const std::system_error&) {
        // A loop of links leads to no file.
        continue;
      }
    }
  }
  return {touched.begin(), touched.end()};
}

}  // namespace toolcell
