#include "patch/folder_locks.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <map>
#include <set>
#include <thread>

#include <toolcell/error_codes.hpp>
#include <toolcell/patch.hpp>

#include "base/concat.hpp"

namespace toolcell::patch {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Each lock takes a descriptor. A patch in more folders locks the whole workspace.
constexpr std::size_t max_locked_folders = 128;
/// Any command can hold such a lock for ever.
constexpr auto max_lock_wait = 30s;

struct FolderLock {
  fs::path folder;
  int kind;
};

/// In the order of their ids. Every process takes its locks in that order, so there is no deadlock.
std::map<files::FileId, FolderLock> locks_for(const fs::path& workspace, const files::Paths& targets) {
  std::set<fs::path> folders;
  for (const fs::path& target : targets) folders.insert(target.parent_path());
  if (folders.size() > max_locked_folders) folders = {workspace};

  std::map<files::FileId, FolderLock> locks;
  const auto add = [&](fs::path folder, int kind) {
    auto id = files::id_of(folder);
    while (!id && folder.has_relative_path()) id = files::id_of(folder = folder.parent_path());
    if (id) locks.emplace(*id, FolderLock{folder, kind});
  };
  for (const fs::path& folder : folders) add(folder, LOCK_EX);
  add(workspace, LOCK_SH);
  return locks;
}

Descriptor acquire(const FolderLock& lock, const std::stop_token& stop) {
  Descriptor folder(::open(lock.folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder && (errno == EMFILE || errno == ENFILE)) throw_errno(lock.folder);
  const auto deadline = std::chrono::steady_clock::now() + max_lock_wait;
  // A blocking flock could not be cancelled.
  while (::flock(folder.get(), lock.kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw_if_cancelled(stop);
    if (std::chrono::steady_clock::now() > deadline) {
      throw ToolError(concat("another process has kept ", lock.folder.native(), " locked for ", max_lock_wait.count(),
                             " s\nNo file was changed."),
                      patch_error::write_failed);
    }
    std::this_thread::sleep_for(1ms);
  }
  return folder;
}

}  // namespace

FolderLocks::FolderLocks(const fs::path& workspace, const files::Paths& targets, const std::stop_token& stop) {
  try {
    for (const auto& [id, lock] : locks_for(workspace, targets)) held_.push_back(acquire(lock, stop));
  } catch (const std::system_error& error) {
    throw ToolError(concat("Failed to lock ", error.what(), "\nNo file was changed."), patch_error::write_failed);
  }
}

void throw_if_cancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw ToolError("the patch was cancelled; no file was changed", call_error::cancelled);
}

}  // namespace toolcell::patch
