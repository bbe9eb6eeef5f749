#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdarg>
#include <functional>
#include <utility>

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "files/paths.hpp"
#include "fixtures.hpp"
#include "support/scratch_folder.hpp"

namespace {

/// Runs before each system call that the linker wraps, and says whether the call should fail.
thread_local std::function<bool()> before_call;

template <class Result, class... Arguments>
Result unless_failed(Result (*call)(Arguments...), Arguments... arguments) {
  auto hook = std::exchange(before_call, nullptr);
  const bool fails = hook && hook();
  before_call = std::move(hook);
  if (!fails) return call(arguments...);
  errno = ENOSPC;
  return -1;
}

std::string as_listed(const std::filesystem::path& path) {
  std::filesystem::path listed = "/";
  for (std::string name : path.relative_path()) {
    for (const std::string& other : toolcell::files::names_in(listed)) {
      if (toolcell::lower_case(other) == toolcell::lower_case(name)) name = other;
    }
    listed /= name;
  }
  return listed;
}

}  // namespace

int real_fchmod(int, mode_t) asm("__real_fchmod");
int real_linkat(int, const char*, int, const char*, int) asm("__real_linkat");
int real_mkdirat(int, const char*, mode_t) asm("__real_mkdirat");
int real_openat(int, const char*, int, ...) asm("__real_openat");
int real_renameat(int, const char*, int, const char*) asm("__real_renameat");
ssize_t real_write(int, const void*, size_t) asm("__real_write");

// NOLINTBEGIN(misc-use-internal-linkage,modernize-avoid-variadic-functions): these stand in for the C library's.
int wrap_fchmod(int fd, mode_t mode) asm("__wrap_fchmod");
int wrap_linkat(int from, const char* old_name, int to, const char* name, int flags) asm("__wrap_linkat");
int wrap_mkdirat(int folder, const char* name, mode_t mode) asm("__wrap_mkdirat");
int wrap_openat(int folder, const char* name, int flags, ...) asm("__wrap_openat");
int wrap_renameat(int from, const char* old_name, int to, const char* name) asm("__wrap_renameat");
ssize_t wrap_write(int fd, const void* bytes, size_t size) asm("__wrap_write");

int wrap_fchmod(int fd, mode_t mode) { return unless_failed(real_fchmod, fd, mode); }
int wrap_linkat(int from, const char* old_name, int to, const char* name, int flags) {
  return unless_failed(real_linkat, from, old_name, to, name, flags);
}
int wrap_mkdirat(int folder, const char* name, mode_t mode) { return unless_failed(real_mkdirat, folder, name, mode); }
int wrap_openat(int folder, const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const auto open = +[](int at, const char* path, int how, mode_t bits) { return real_openat(at, path, how, bits); };
  const std::string spelled = toolcell::testing::opening_ignores_case && *name == '/' ? as_listed(name) : name;
  return unless_failed(open, folder, spelled.c_str(), flags, mode);
}
int wrap_renameat(int from, const char* old_name, int to, const char* name) {
  return unless_failed(real_renameat, from, old_name, to, name);
}
ssize_t wrap_write(int fd, const void* bytes, size_t size) { return unless_failed(real_write, fd, bytes, size); }
// NOLINTEND(misc-use-internal-linkage,modernize-avoid-variadic-functions)

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

/// A workspace with a sibling folder.
struct Folders {
  explicit Folders(const Files& files = {}) {
    fs::create_directory(root);
    fs::create_directory(outside);
    for (const auto& [path, content] : files) scratch.write(root / path, content);
  }

  std::string apply(const Patch& patch, PatchOptions options = {}) const {
    options.workspace = root;
    return failure_of([&] { PatchWorkspace(options).apply(patch); });
  }

  /// Every entry with its inode and mode, so that a file which was only written back would show.
  Files identities() const {
    Files found;
    for (const auto& entry : fs::recursive_directory_iterator(root)) {
      struct stat status{};
      ::lstat(entry.path().c_str(), &status);
      found[entry.path()] = concat(status.st_ino, ' ', status.st_mode);
    }
    return found;
  }

  ScratchFolder scratch;
  fs::path root = scratch.path() / "workspace";
  fs::path outside = scratch.path() / "outside";
};

const Files files_before{{"d/edit", "1\n"}, {"d/gone", "2\n"}, {"from", "3\n"}, {"to", "4\n"}, {"over", "5\n"}};
const Files files_after{{"d/edit", "one\n"}, {"to", "3\n"}, {"over", "five\n"}, {"d/new/deep/file", "6\n"}};
const std::string every_kind_of_change = envelope(
    "*** Update File: d/edit\n-1\n+one\n*** Delete File: d/gone\n*** Update File: from\n*** Move to: to\n 3\n"
    "*** Add File: over\n+five\n*** Add File: d/new/deep/file\n+6\n");

/// Applies every_kind_of_change, with `interfere` run before system call number `step`. Gives the failure, or nothing
/// if there were fewer calls.
std::optional<std::string> apply_disturbed(const Folders& folders, int step, const std::function<bool()>& interfere,
                                           const PatchOptions& options = {}) {
  int calls = 0;
  before_call = [&] { return calls++ == step && interfere(); };
  const auto failure = folders.apply(every_kind_of_change, options);
  before_call = nullptr;
  return calls > step ? std::optional(failure) : std::nullopt;
}

TEST(PatchWriting, AnotherUsersFileKeepsItsGroupButNotItsSetUserId) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  constexpr uid_t owner = 12345;
  constexpr uid_t editor = 23456;
  const Folders folders(Files{{"shared", "1\n"}});
  const fs::path file = folders.root / "shared";
  // A new file in this folder would get the folder's group.
  ASSERT_EQ(::chown(folders.root.c_str(), owner, owner), 0);
  ASSERT_EQ(::chown(file.c_str(), owner, ::getegid()), 0);
  fs::permissions(folders.scratch.path(), fs::perms::all);
  fs::permissions(folders.root, fs::perms::all | fs::perms::set_gid);
  ASSERT_EQ(::chmod(file.c_str(), 04664), 0);

  ::setfsuid(editor);
  const std::string failure = folders.apply(envelope("*** Update File: shared\n-1\n+one\n"));
  ::setfsuid(0);

  ASSERT_EQ(failure, "no failure");
  struct stat status{};
  ASSERT_EQ(::stat(file.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, editor);
  EXPECT_EQ(status.st_gid, ::getegid());
  EXPECT_EQ(status.st_mode & 07777U, 0664U);
}

TEST(PatchWriting, AFailureAtAnyStepLeavesTheWorkspaceAsItWas) {
  for (const bool backups : {false, true}) {
    int write_failures = 0;
    for (int step = 0;; ++step) {
      const Folders folders(files_before);
      const auto identities = folders.identities();
      const auto failure = apply_disturbed(folders, step, [] { return true; }, {.backups = backups});
      if (!failure) break;
      SCOPED_TRACE(concat("step ", step, ": ", *failure));
      if (*failure == "no failure") {
        // A hard link can be done without, and so can tidying up.
        EXPECT_THAT(files_in(folders.root), ::testing::IsSupersetOf(files_after));
        continue;
      }
      write_failures += failure->starts_with(patch_error::write_failed) ? 1 : 0;
      EXPECT_THAT(*failure, HasSubstr("No space left on device"));
      EXPECT_EQ(files_in(folders.root), files_before);
      EXPECT_EQ(folders.identities(), identities);
    }
    EXPECT_GT(write_failures, 20);
  }
}

TEST(PatchWriting, ALinkSwappedInAtAnyStepNeverLeadsOutside) {
  for (const std::string swapped : {"d", "d/edit"}) {
    int step = 0;
    for (;; ++step) {
      const Folders folders(files_before);
      folders.scratch.write("outside/d/edit", "1\n");
      folders.scratch.write("outside/d/gone", "2\n");
      const auto swap = [&] {
        fs::rename(folders.root / swapped, folders.root / "moved");
        fs::create_symlink(folders.outside / swapped, folders.root / swapped);
        return false;
      };
      if (!apply_disturbed(folders, step, swap)) break;
      EXPECT_EQ(files_in(folders.outside), (Files{{"d/edit", "1\n"}, {"d/gone", "2\n"}})) << step;
      EXPECT_FALSE(fs::exists(folders.outside / "d/new")) << step;
    }
    EXPECT_GT(step, 20);
  }
}

TEST(PatchWriting, LeavesNothingElseBehind) {
  const Folders folders(files_before);
  EXPECT_EQ(folders.apply(every_kind_of_change), "no failure");
  EXPECT_EQ(files_in(folders.root), files_after);
}

TEST(PatchWriting, KeepsNumberedBackupsOnRequest) {
  const Folders folders(Files{{"a", "1\n"}});
  folders.apply(envelope("*** Update File: a\n-1\n+2\n"), {.backups = true});
  folders.apply(envelope("*** Delete File: a\n"), {.backups = true});
  EXPECT_EQ(files_in(folders.root), (Files{{"a.~1~", "1\n"}, {"a.~2~", "2\n"}}));
}

TEST(PatchWriting, RefusesAPlanWhoseFilesHaveChanged) {
  for (const char* changed : {"d/edit", "d/gone", "to", "d/new/deep/file"}) {
    const Folders folders(files_before);
    const PatchWorkspace workspace({.workspace = folders.root});
    const PatchPlan plan = workspace.plan(every_kind_of_change);
    folders.scratch.write(folders.root / changed, "by someone else\n");
    const Files expected = files_in(folders.root);
    EXPECT_THAT(failure_of([&] { workspace.write(plan); }), HasSubstr(concat(changed, " has changed since")));
    EXPECT_EQ(files_in(folders.root), expected);
  }
}

TEST(PatchWriting, CanPutAFolderWhereAFileWas) {
  const Folders folders(Files{{"a", "1\n"}});
  EXPECT_EQ(folders.apply(envelope("*** Delete File: a\n*** Add File: a/b\n+2\n")), "no failure");
  EXPECT_EQ(files_in(folders.root), (Files{{"a/b", "2\n"}}));
}

TEST(PatchWriting, NeverOpensAFifo) {
  const Folders folders;
  ASSERT_EQ(::mkfifo((folders.root / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(folders.apply(envelope("*** Add File: pipe\n+x\n")), HasSubstr("is not a file"));
}

TEST(PatchLinks, AreRemovedThemselvesButWrittenThrough) {
  const Folders folders(Files{{"real", "1\n"}});
  fs::create_symlink("real", folders.root / "alias");
  fs::create_symlink("later", folders.root / "dangling");
  EXPECT_EQ(folders.apply(envelope("*** Delete File: alias\n*** Add File: dangling\n+2\n")), "no failure");
  EXPECT_EQ(files_in(folders.root), (Files{{"real", "1\n"}, {"later", "2\n"}}));
  EXPECT_FALSE(fs::is_symlink(folders.root / "alias"));
}

TEST(PatchLinks, DoNotHideThatTwoPathsAreOneFile) {
  const Folders folders(Files{{"real", "1\n"}});
  fs::create_symlink("real", folders.root / "alias");
  EXPECT_THAT(folders.apply(envelope("*** Update File: real\n+2\n*** Update File: alias\n+3\n")),
              HasSubstr("multiple operations target"));
  EXPECT_EQ(folders.apply(envelope("*** Update File: real\n*** Move to: alias\n+2\n")), "no failure");
  EXPECT_EQ(folders.apply(envelope("*** Update File: real\n*** Move to: ./real\n+3\n")), "no failure");
  EXPECT_EQ(files_in(folders.root), (Files{{"real", "1\n2\n3\n"}}));
}

TEST(PatchLinks, AreRefusedByOperationsAndInLoops) {
  const Folders folders(Files{{"d/real", "1\n"}});
  fs::create_symlink("d", folders.root / "alias");
  fs::create_symlink("loop", folders.root / "loop");
  EXPECT_THAT(folders.apply(PatchOperation{FileAction::remove, "alias/real"}), HasSubstr("through a symbolic link"));
  EXPECT_THAT(folders.apply(envelope("*** Add File: loop\n")), HasSubstr("Too many levels of symbolic links"));
}

TEST(PatchLinks, MayLeadToTheWorkspaceItself) {
  const Folders folders;
  const fs::path alias = folders.scratch.path() / "alias";
  fs::create_symlink(folders.root, alias);
  PatchWorkspace({.workspace = alias / ""}).apply(PatchOperation{FileAction::create, (alias / "a").native(), "+1"});
  EXPECT_EQ(files_in(folders.root), (Files{{"a", "1"}}));
}

TEST(PatchAccess, StopsAtTheWorkspaceAndItsGitFolderUnlessUnconfined) {
  const Folders folders(Files{{".git/config", ""}});
  fs::create_symlink(".git", folders.root / "to_git");
  fs::create_symlink("../outside/target", folders.root / "to_outside");
  for (const std::string& path : std::vector<std::string>{".git/hooks/a", "to_git/b", "x/../.git/c", "to_outside",
                                                          "../workspace2/d", folders.outside / "e"}) {
    const auto patch = envelope(concat("*** Add File: ", path, '\n'));
    EXPECT_THAT(folders.apply(patch), StartsWith("patch_rejected: patch rejected: ")) << path;
    EXPECT_FALSE(fs::exists((folders.root / path).lexically_normal())) << path;
    EXPECT_EQ(folders.apply(patch, {.access = PatchAccess::unconfined}), "no failure") << path;
    EXPECT_TRUE(fs::exists((folders.root / path).lexically_normal())) << path;
  }
  EXPECT_EQ(folders.apply(envelope("*** Add File: .gitignore\n")), "no failure");
}

TEST(PatchAccess, ReadOnlyRefusesToWriteButStillPreviews) {
  const Folders folders;
  const auto patch = envelope("*** Add File: a\n");
  const PatchWorkspace workspace({.workspace = folders.root, .access = PatchAccess::read_only});
  const PatchPlan plan = workspace.plan(patch);
  EXPECT_THAT(failure_of([&] { workspace.write(plan); }), HasSubstr("writing is blocked by read-only sandbox"));
  EXPECT_THAT(failure_of([&] { workspace.apply(patch); }), HasSubstr("writing is blocked by read-only sandbox"));
  EXPECT_TRUE(fs::is_empty(folders.root));
}

}  // namespace
}  // namespace toolcell::testing
