#include "patch/transaction.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

#include <toolcell/patch.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/paths.hpp"
#include "base/random.hpp"
#include "patch/disk.hpp"

namespace toolcell::patch {
namespace {

namespace fs = std::filesystem;

std::string temporary_name() { return ".toolcell-" + random_hex(16); }

void rename_in(const Descriptor& folder, const fs::path& from, const fs::path& to) {
  check(::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()), "rename");
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  check(::fstat(file.get(), &status), "stat");
  return status;
}

/// Another hard link could be anywhere, even outside the workspace.
bool is_only_name(const struct stat& status) { return S_ISREG(status.st_mode) && status.st_nlink == 1; }

Descriptor open_to_overwrite(const Descriptor& folder, const fs::path& name) {
  Descriptor file(check(::openat(folder.get(), name.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), "open"));
  if (!is_only_name(status_of(file))) throw std::system_error(EMLINK, std::generic_category(), "open");
  return file;
}

void write_whole(Descriptor file, std::string_view content) {
  check(::lseek(file.get(), 0, SEEK_SET), "seek");
  write_all(file.get(), content);
  check(::ftruncate(file.get(), static_cast<off_t>(content.size())), "truncate");
  check(::close(file.release()), "close");
}

}  // namespace

void Transaction::write(const fs::path& file, std::string_view content, const std::optional<Metadata>& like) {
  const Descriptor folder = make_folders(file.parent_path());
  const auto existing = status_in(folder, file.filename());
  // Renaming over a file would ignore its lack of write permission.
  if (existing) check(::faccessat(folder.get(), file.filename().c_str(), W_OK, 0), "open");

  const bool can_overwrite = existing && is_only_name(*existing);
  const std::size_t earlier_steps = steps_.size();
  try {
    if (replace(folder, file, content, like, can_overwrite)) return;
  } catch (const std::system_error& error) {
    // The folder may be read-only, or the file a mount point, as with `docker run -v file:file`.
    if (!can_overwrite || !is_refusal(error.code().value())) throw;
  }
  for (; steps_.size() > earlier_steps; steps_.pop_back()) undo(steps_.back());
  overwrite(folder, file, content);
}

bool Transaction::replace(const Descriptor& folder, const fs::path& file, std::string_view content,
                          const std::optional<Metadata>& like, bool can_overwrite) {
  const fs::path draft = file.parent_path() / temporary_name();
  constexpr int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  Descriptor out(check(::openat(folder.get(), draft.filename().c_str(), flags, like ? 0600 : 0666), "open"));
  steps_.push_back({Step::Kind::made_file, draft});
  write_all(out.get(), content);
  if (like) {
    const bool is_same = copy_metadata(*like, out.get());
    // In a sticky folder, a link to another user's file could be made but never removed.
    const bool is_stuck = (status_of(folder).st_mode & S_ISVTX) != 0 && status_of(out).st_uid != like->status.st_uid;
    if (can_overwrite && (!is_same || is_stuck)) return false;
  } else {
    give_to_owner(folder, draft, out);
  }
  // Network file systems report a full disk only now.
  check(::close(out.release()), "close");

  const bool exists = status_in(folder, file.filename()).has_value();
  if (exists) set_aside(folder, file, true);
  rename_in(folder, draft.filename(), file.filename());
  if (!exists) steps_.back().path = file;
  return true;
}

void Transaction::overwrite(const Descriptor& folder, const fs::path& file, std::string_view content) {
  Descriptor out = open_to_overwrite(folder, file.filename());
  std::string old_content = read_all(out.get(), file, max_patch_bytes);
  if (keeps_backups_) {
    const fs::path backup = file.parent_path() / name_for_old_file(folder, file.filename());
    replace(folder, backup, old_content, read_metadata(out.get()), false);
  }
  steps_.push_back({.kind = Step::Kind::overwritten, .path = file, .old_content = std::move(old_content)});
  write_whole(std::move(out), content);
}

void Transaction::give_to_owner(const Descriptor& folder, const fs::path& path, const Descriptor& made) const {
  if (!owner_ || !is_within(path, workspace_)) return;
  const gid_t group = (status_of(folder).st_mode & S_ISGID) != 0 ? static_cast<gid_t>(-1) : owner_->group;
  // This fails on a file system without owners, where it is not needed.
  std::ignore = ::fchownat(made.get(), "", owner_->user, group, AT_EMPTY_PATH);
}

void Transaction::remove(const fs::path& file) { set_aside(open_folder(file.parent_path()), file, false); }

Descriptor Transaction::make_folders(const fs::path& folder) {
  Descriptor opened;
  fs::path reached;
  for (const fs::path& name : folder) {
    reached /= name;
    if (!status_in(opened, name)) {
      check(::mkdirat(opened.get(), name.c_str(), 0777), "mkdir");
      steps_.push_back({Step::Kind::made_folder, reached});
      give_to_owner(opened, reached, open_child(opened, name));
    }
    opened = open_child(opened, name);
  }
  return opened;
}

std::string Transaction::name_for_old_file(const Descriptor& folder, const fs::path& name) const {
  if (!keeps_backups_) return temporary_name();
  for (int number = 1;; ++number) {
    auto backup = concat(name.native(), ".~", number, '~');
    if (!status_in(folder, backup)) return backup;
  }
}

void Transaction::set_aside(const Descriptor& folder, const fs::path& file, bool until_replaced) {
  const fs::path name = file.filename();
  std::string kept_as = name_for_old_file(folder, name);
  // With a second link, readers never find the file missing. Not every file system has links.
  if (!until_replaced || ::linkat(folder.get(), name.c_str(), folder.get(), kept_as.c_str(), 0) != 0) {
    rename_in(folder, name, kept_as);
  }
  steps_.push_back({Step::Kind::set_aside, file, std::move(kept_as)});
}

void Transaction::commit() {
  if (keeps_backups_) return;
  for (const Step& step : steps_) {
    if (step.kind != Step::Kind::set_aside) continue;
    try {
      ::unlinkat(open_folder(step.path.parent_path()).get(), step.kept_as.c_str(), 0);
    } catch (const std::system_error&) {
      // The patch is in place, and an old file that cannot be reached does not change that.
      continue;
    }
  }
}

void Transaction::undo(const Step& step) {
  const Descriptor folder = open_folder(step.path.parent_path());
  if (step.kind == Step::Kind::overwritten) {
    write_whole(open_to_overwrite(folder, step.path.filename()), step.old_content);
    return;
  }
  fs::path leftover = step.path.filename();
  if (step.kind == Step::Kind::set_aside) {
    rename_in(folder, step.kept_as, step.path.filename());
    // Renaming one link of a file over another leaves both.
    leftover = step.kept_as;
  }
  const int flags = step.kind == Step::Kind::made_folder ? AT_REMOVEDIR : 0;
  if (::unlinkat(folder.get(), leftover.c_str(), flags) != 0 && errno != ENOENT) throw_errno("remove");
}

std::string Transaction::roll_back() {
  std::string failures;
  for (; !steps_.empty(); steps_.pop_back()) {
    const Step& step = steps_.back();
    try {
      undo(step);
    } catch (const std::system_error& error) {
      failures += concat("\nCould not undo the change to ", step.path.native(), ": ", error.what(),
                         step.kept_as.empty() ? "" : "; the old file is beside it as ", step.kept_as);
    }
  }
  return failures;
}

}  // namespace toolcell::patch
