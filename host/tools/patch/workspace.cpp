#include <set>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/paths.hpp"
#include "files/letter_case.hpp"
#include "patch/disk.hpp"
#include "patch/folder_locks.hpp"
#include "patch/locator.hpp"
#include "patch/parse.hpp"
#include "patch/transaction.hpp"

namespace toolcell {
namespace {

namespace fs = std::filesystem;
using patch::FileLocation;
using patch::FileLocator;
using patch::Metadata;

/// The metadata of a file that still holds what the plan found in it.
std::optional<Metadata> unchanged_metadata(const fs::path& real, const std::optional<std::string>& expected) {
  auto stored = patch::read_stored_file(real);
  if (!stored && !expected) return std::nullopt;
  if (stored && stored->content == expected) return std::move(stored->metadata);
  throw ToolError(concat(real.native(), " has changed since the patch was checked; nothing was written"),
                  patch_error::mismatch);
}

/// A FileChange in real paths. `write` or `remove` may be empty.
struct DiskChange {
  fs::path write{};
  std::string_view content{};
  std::optional<Metadata> like{};
  fs::path remove{};
};

DiskChange disk_change_for(FileLocator& locator, const PatchPlan& plan, const FileChange& change) {
  const FileLocation source = locator.find_writable(plan.folder / change.path, plan.follows_links);
  const auto metadata = unchanged_metadata(source.file, change.before);
  if (change.action == FileAction::remove) return {.remove = source.entry};
  if (change.move_to.empty()) return {source.file, change.after, metadata};

  const FileLocation destination = locator.find_writable(plan.folder / change.move_to, plan.follows_links);
  unchanged_metadata(destination.file, change.overwritten);
  const bool onto_itself = source.entry == destination.file || source.entry == destination.entry;
  return {destination.file, change.after, metadata, onto_itself ? fs::path() : source.entry};
}

std::vector<DiskChange> disk_changes_for(FileLocator& locator, const PatchPlan& plan) {
  std::vector<DiskChange> changes;
  for (const FileChange& change : plan.changes) {
    try {
      changes.push_back(disk_change_for(locator, plan, change));
    } catch (const std::system_error& error) {
      throw ToolError(
          concat("Failed to read ", locator.absolute(plan.folder / change.path).native(), ": ", error.what()),
          patch_error::mismatch);
    }
  }
  std::set<fs::path> targets;
  for (const DiskChange& change : changes) {
    for (const fs::path& target : {change.write, change.remove}) {
      if (target.empty() || targets.insert(target).second) continue;
      fail_verification(patch::Shape::envelope, patch_error::invalid,
                        "invalid patch: multiple operations target " + target.native());
    }
  }
  return changes;
}

void write_all_or_none(const std::vector<DiskChange>& changes, patch::Transaction transaction) {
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
  for (const DiskChange& change : changes) {
    attempt("write", change.write, [&] { transaction.write(change.write, change.content, change.like); });
    attempt("delete", change.remove, [&] { transaction.remove(change.remove); });
  }
  transaction.commit();
}

PatchPlan plan_on_disk(FileLocator& locator, const Patch& patch, const fs::path& folder) {
  std::size_t room = max_patch_total_bytes;
  const auto read = [&](const fs::path& path) -> std::optional<std::string> {
    const bool follows_links = patch::shape_of(patch) == patch::Shape::envelope;
    auto stored = patch::read_stored_file(locator.find_writable(path, follows_links).file, room);
    if (!stored) return std::nullopt;
    room -= std::min(room, stored->content.size());
    return std::move(stored->content);
  };
  return plan_patch(patch, read, locator.absolute(folder));
}

/// Absolute, but with their links still in them. `changes` are those of a plan, or the sections of a patch.
files::Paths named_paths(const FileLocator& locator, const fs::path& folder, const auto& changes) {
  files::Paths named;
  for (const auto& change : changes) {
    for (const std::string_view spelling : {change.path, change.move_to}) {
      if (!spelling.empty()) named.push_back(locator.absolute(locator.absolute(folder) / spelling));
    }
  }
  return named;
}

files::Paths real_paths(const FileLocator& locator, const files::Paths& named) {
  files::Paths reals;
  for (const fs::path& path : named) {
    try {
      const FileLocation place = locator.find(path);
      reals.insert(reals.end(), {place.entry, place.file});
    } catch (const std::system_error& error) {
      // A loop of links leads to no file.
      if (error.code() != std::errc::too_many_symbolic_link_levels) throw;
    }
  }
  return reals;
}

void check_writable(const PatchOptions& options) {
  if (options.access == PatchAccess::read_only) patch::reject("writing is blocked by read-only sandbox");
}

}  // namespace

PatchWorkspace::PatchWorkspace(const PatchOptions& options)
    : options_(options), root_(files::stored_spelling(fs::canonical(options.workspace))) {
  options_.workspace = (fs::absolute(options.workspace) / ".").lexically_normal().parent_path();
}

PatchPlan PatchWorkspace::plan(const Patch& patch, const fs::path& folder) const {
  FileLocator locator(options_, root_);
  return plan_on_disk(locator, patch, folder);
}

void PatchWorkspace::write(const PatchPlan& plan) const {
  check_writable(options_);
  const std::scoped_lock lock(*turn_);
  FileLocator locator(options_, root_);
  const patch::FolderLocks locks(root_, real_paths(locator, named_paths(locator, plan.folder, plan.changes)), {});
  write_all_or_none(disk_changes_for(locator, plan), {root_, options_.backups});
}

PatchPlan PatchWorkspace::apply(const Patch& patch, const fs::path& folder, const std::stop_token& stop) const {
  check_writable(options_);
  const std::scoped_lock lock(*turn_);
  patch::throw_if_cancelled(stop);
  FileLocator locator(options_, root_);
  const patch::FolderLocks locks(root_, real_paths(locator, named_paths(locator, folder, patch::parse(patch))), stop);
  PatchPlan planned = plan_on_disk(locator, patch, folder);
  const std::vector<DiskChange> changes = disk_changes_for(locator, planned);
  patch::throw_if_cancelled(stop);
  write_all_or_none(changes, {root_, options_.backups});
  return planned;
}

std::vector<fs::path> PatchWorkspace::paths(const Patch& patch, const fs::path& folder) const {
  const FileLocator locator(options_, root_);
  const files::Paths named = named_paths(locator, folder, patch::parse(patch));
  std::set<fs::path> touched;
  for (const files::Paths& paths : {named, real_paths(locator, named)}) {
    for (const fs::path& path : paths) touched.insert(is_within(path, root_) ? path.lexically_relative(root_) : path);
  }
  return {touched.begin(), touched.end()};
}

}  // namespace toolcell
