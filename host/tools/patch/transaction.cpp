#include "patch/transaction.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <tuple>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/random.hpp"
#include "patch/disk.hpp"

namespace toolcell::patch {
namespace {

namespace fs = std::filesystem;

std::string temporary_name() { return ".toolcell-" + random_hex(16); }

void rename_in(const Descriptor& folder, const fs::path& from, const fs::path& to) {
  check(::renameat(folder.get(), from.c_str(), folder.get(), to.c_str()), "rename");
}

}  // namespace

void Transaction::write(const fs::path& file, std::string_view content, const std::optional<struct stat>& like) {
  const Descriptor folder = make_folders(file.parent_path());
  const fs::path name = file.filename();
  const bool exists = status_in(folder, name).has_value();
  // Renaming over a file would ignore its lack of write permission.
  if (exists) check(::faccessat(folder.get(), name.c_str(), W_OK, 0), "open");

  const std::string draft = temporary_name();
  Descriptor out(check(
      ::openat(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, like ? 0600 : 0666), "open"));
  steps_.push_back({Step::Kind::made_file, file.parent_path() / draft});
  write_all(out.get(), content);
  if (like) {
    // Only a privileged process can give a file away, and a file that changes hands must not stay set-user-ID.
    const bool same_owner = ::fchown(out.get(), like->st_uid, like->st_gid) == 0;
    // Any member of its group can keep it in that, through which its old owner may still reach it.
    if (!same_owner) std::ignore = ::fchown(out.get(), static_cast<uid_t>(-1), like->st_gid);
    check(::fchmod(out.get(), like->st_mode & (same_owner ? 07777U : 0777U)), "chmod");
  }
  // Network file systems report a full disk only now.
  check(::close(out.release()), "close");

  if (exists) set_aside(folder, file, true);
  rename_in(folder, draft, name);
  if (!exists) steps_.back().path = file;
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
