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
struct Site {
  explicit Site(const Files& files = {}) {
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
std::optional<std::string> apply_disturbed(const Site& site, int step, const std::function<bool()>& interfere,
                                           const PatchOptions& options = {}) {
  int calls = 0;
  before_call = [&] { return calls++ == step && interfere(); };
  const auto failure = site.apply(every_kind_of_change, options);
  before_call = nullptr;
  return calls > step ? std::optional(failure) : std::nullopt;
}

TEST(PatchWriting, AnotherUsersFileKeepsItsGroupButNotItsSetUserId) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can act as another user";
  constexpr uid_t owner = 12345;
  constexpr uid_t editor = 23456;
  const Site site(Files{{"shared", "1\n"}});
  const fs::path file = site.root / "shared";
  // A new file in this folder would get the folder's group.
  ASSERT_EQ(::chown(site.root.c_str(), owner, owner), 0);
  ASSERT_EQ(::chown(file.c_str(), owner, ::getegid()), 0);
  fs::permissions(site.scratch.path(), fs::perms::all);
  fs::permissions(site.root, fs::perms::all | fs::perms::set_gid);
  ASSERT_EQ(::chmod(file.c_str(), 04664), 0);

  ::setfsuid(editor);
  const std::string failure = site.apply(envelope("*** Update File: shared\n-1\n+one\n"));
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
      const Site site(files_before);
      const auto identities = site.identities();
      const auto failure = apply_disturbed(site, step, [] { return true; }, {.backups = backups});
      if (!failure) break;
      SCOPED_TRACE(concat("step ", step, ": ", *failure));
      if (*failure == "no failure") {
        // A hard link can be done without, and so can tidying up.
        EXPECT_THAT(files_in(site.root), ::testing::IsSupersetOf(files_after));
        continue;
      }
      write_failures += failure->starts_with(patch_error::write_failed) ? 1 : 0;
      EXPECT_THAT(*failure, HasSubstr("No space left on device"));
      EXPECT_EQ(files_in(site.root), files_before);
      EXPECT_EQ(site.identities(), identities);
    }
    EXPECT_GT(write_failures, 20);
  }
}

TEST(PatchWriting, ALinkSwappedInAtAnyStepNeverLeadsOutside) {
  for (const std::string swapped : {"d", "d/edit"}) {
    int step = 0;
    for (;; ++step) {
      const Site site(files_before);
      site.scratch.write("outside/d/edit", "1\n");
      site.scratch.write("outside/d/gone", "2\n");
      const auto swap = [&] {
        fs::rename(site.root / swapped, site.root / "moved");
        fs::create_symlink(site.outside / swapped, site.root / swapped);
        return false;
      };
      if (!apply_disturbed(site, step, swap)) break;
      EXPECT_EQ(files_in(site.outside), (Files{{"d/edit", "1\n"}, {"d/gone", "2\n"}})) << step;
      EXPECT_FALSE(fs::exists(site.outside / "d/new")) << step;
    }
    EXPECT_GT(step, 20);
  }
}

TEST(PatchWriting, LeavesNothingElseBehind) {
  const Site site(files_before);
  EXPECT_EQ(site.apply(every_kind_of_change), "no failure");
  EXPECT_EQ(files_in(site.root), files_after);
}

TEST(PatchWriting, KeepsNumberedBackupsOnRequest) {
  const Site site(Files{{"a", "1\n"}});
  site.apply(envelope("*** Update File: a\n-1\n+2\n"), {.backups = true});
  site.apply(envelope("*** Delete File: a\n"), {.backups = true});
  EXPECT_EQ(files_in(site.root), (Files{{"a.~1~", "1\n"}, {"a.~2~", "2\n"}}));
}

TEST(PatchWriting, RefusesAPlanWhoseFilesHaveChanged) {
  for (const char* changed : {"d/edit", "d/gone", "to", "d/new/deep/file"}) {
    const Site site(files_before);
    const PatchWorkspace workspace({.workspace = site.root});
    const PatchPlan plan = workspace.plan(every_kind_of_change);
    site.scratch.write(site.root / changed, "by someone else\n");
    const Files expected = files_in(site.root);
    EXPECT_THAT(failure_of([&] { workspace.write(plan); }), HasSubstr(concat(changed, " has changed since")));
    EXPECT_EQ(files_in(site.root), expected);
  }
}

TEST(PatchWriting, CanPutAFolderWhereAFileWas) {
  const Site site(Files{{"a", "1\n"}});
  EXPECT_EQ(site.apply(envelope("*** Delete File: a\n*** Add File: a/b\n+2\n")), "no failure");
  EXPECT_EQ(files_in(site.root), (Files{{"a/b", "2\n"}}));
}

TEST(PatchWriting, NeverOpensAFifo) {
  const Site site;
  ASSERT_EQ(::mkfifo((site.root / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(site.apply(envelope("*** Add File: pipe\n+x\n")), HasSubstr("is not a file"));
}

TEST(PatchLinks, AreRemovedThemselvesButWrittenThrough) {
  const Site site(Files{{"real", "1\n"}});
  fs::create_symlink("real", site.root / "alias");
  fs::create_symlink("later", site.root / "dangling");
  EXPECT_EQ(site.apply(envelope("*** Delete File: alias\n*** Add File: dangling\n+2\n")), "no failure");
  EXPECT_EQ(files_in(site.root), (Files{{"real", "1\n"}, {"later", "2\n"}}));
  EXPECT_FALSE(fs::is_symlink(site.root / "alias"));
}

TEST(PatchLinks, DoNotHideThatTwoPathsAreOneFile) {
  const Site site(Files{{"real", "1\n"}});
  fs::create_symlink("real", site.root / "alias");
  EXPECT_THAT(site.apply(envelope("*** Update File: real\n+2\n*** Update File: alias\n+3\n")),
              HasSubstr("multiple operations target"));
  EXPECT_EQ(site.apply(envelope("*** Update File: real\n*** Move to: alias\n+2\n")), "no failure");
  EXPECT_EQ(site.apply(envelope("*** Update File: real\n*** Move to: ./real\n+3\n")), "no failure");
  EXPECT_EQ(files_in(site.root), (Files{{"real", "1\n2\n3\n"}}));
}

TEST(PatchLinks, AreRefusedByOperationsAndInLoops) {
  const Site site(Files{{"d/real", "1\n"}});
  fs::create_symlink("d", site.root / "alias");
  fs::create_symlink("loop", site.root / "loop");
  EXPECT_THAT(site.apply(PatchOperation{FileAction::remove, "alias/real"}), HasSubstr("through a symbolic link"));
  EXPECT_THAT(site.apply(envelope("*** Add File: loop\n")), HasSubstr("Too many levels of symbolic links"));
}

TEST(PatchLinks, MayLeadToTheWorkspaceItself) {
  const Site site;
  const fs::path alias = site.scratch.path() / "alias";
  fs::create_symlink(site.root, alias);
  PatchWorkspace({.workspace = alias / ""}).apply(PatchOperation{FileAction::create, (alias / "a").native(), "+1"});
  EXPECT_EQ(files_in(site.root), (Files{{"a", "1"}}));
}

TEST(PatchAccess, StopsAtTheWorkspaceAndItsGitFolderUnlessUnconfined) {
  const Site site(Files{{".git/config", ""}});
  fs::create_symlink(".git", site.root / "to_git");
  fs::create_symlink("../outside/target", site.root / "to_outside");
  for (const std::string& path : std::vector<std::string>{".git/hooks/a", "to_git/b", "x/../.git/c", "to_outside",
                                                          "../workspace2/d", site.outside / "e"}) {
    const auto patch = envelope(concat("*** Add File: ", path, '\n'));
    EXPECT_THAT(site.apply(patch), StartsWith("patch_rejected: patch rejected: ")) << path;
    EXPECT_FALSE(fs::exists((site.root / path).lexically_normal())) << path;
    EXPECT_EQ(site.apply(patch, {.access = PatchAccess::unconfined}), "no failure") << path;
    EXPECT_TRUE(fs::exists((site.root / path).lexically_normal())) << path;
  }
  EXPECT_EQ(site.apply(envelope("*** Add File: .gitignore\n")), "no failure");
}

TEST(PatchAccess, ReadOnlyRefusesToWriteButStillPreviews) {
  const Site site;
  const auto patch = envelope("*** Add File: a\n");
  const PatchWorkspace workspace({.workspace = site.root, .access = PatchAccess::read_only});
  const PatchPlan plan = workspace.plan(patch);
  EXPECT_THAT(failure_of([&] { workspace.write(plan); }), HasSubstr("writing is blocked by read-only sandbox"));
  EXPECT_THAT(failure_of([&] { workspace.apply(patch); }), HasSubstr("writing is blocked by read-only sandbox"));
  EXPECT_TRUE(fs::is_empty(site.root));
}

}  // namespace
}  // namespace toolcell::testing
