// What a patch may touch, what it keeps of a file, and how patches take turns.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <future>

#include <gmock/gmock.h>

#include <toolcell/trusted_files.hpp>

#include "base/descriptor.hpp"
#include "fixtures.hpp"
#include "patch/tool.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Patching : public ::testing::Test {
 protected:
  std::string apply(const std::string& sections, PatchOptions options = {}) const {
    options.workspace = root.path();
    return failure_of([&] { PatchWorkspace(options).apply(envelope(sections)); });
  }
  std::string add(const std::string& path) const { return apply(concat("*** Add File: ", path, "\n+x\n")); }

  struct stat status_of(const char* name) const {
    struct stat status{};
    check(::stat((root.path() / name).c_str(), &status), name);
    return status;
  }

  std::string attribute_of(const char* file, const char* name) const {
    std::string value(256, '\0');
    const auto size = ::getxattr((root.path() / file).c_str(), name, value.data(), value.size());
    return size < 0 ? "none" : value.substr(0, static_cast<std::size_t>(size));
  }

  ScratchFolder root{"/var/tmp"};
};

TEST_F(Patching, LeavesAloneAllThatGitReads) {
  root.write(".git", "gitdir: main/worktrees/b\r\n");
  root.write("main/worktrees/b/commondir", "../..\n");
  root.write("main/config", "[core]\n\thooksPath = hooks\n");
  root.write(".gitmodules", "[submodule \"x\"]\n\tpath = vendor/x\n");
  root.write("vendor/x/.git", "gitdir: ../../main/modules/x\n");
  root.write("scripts/check", "");
  fs::create_directory(root.path() / "main/hooks");
  fs::create_symlink("../../scripts/check", root.path() / "main/hooks/pre-push");
  for (const char* path : {".git", "main/config", "main/new", "hooks/pre-commit", "vendor/x/.git", "scripts/check"})
    EXPECT_THAT(add(path), HasSubstr(".git is read-only")) << path;
  for (const char* path : {"vendor/x/file", "scripts/other", ".GIT/config"}) EXPECT_EQ(add(path), "no failure") << path;
}

TEST_F(Patching, LeavesAloneATrustedFileUnderAnyNameUnlessTheHarnessSaysOtherwise) {
  const fs::path file = root.write("real", "x\n");
  fs::create_symlink("real", root.path() / "policy.json");
  fs::create_hard_link(file, root.path() / "hard");
  trust_file(root.path() / "policy.json");
  for (const char* path : {"real", "policy.json", "hard"})
    EXPECT_THAT(apply(concat("*** Delete File: ", path, '\n')), HasSubstr("trusted outside the sandbox")) << path;
  EXPECT_EQ(apply("*** Add File: real\n+y\n", {.protect_trusted_files = false}), "no failure");
}

TEST_F(Patching, NeitherReadsNorMakesTheStateFolder) {
  ::setenv("XDG_STATE_HOME", root.path().c_str(), 1);
  EXPECT_THAT(add("toolcell/token"), StartsWith(patch_error::rejected));
  root.write("toolcell/token", "secret\n");
  EXPECT_THAT(apply("*** Update File: toolcell/token\n-secre\n+x\n"), StartsWith(patch_error::rejected));
  ::unsetenv("XDG_STATE_HOME");
}

TEST_F(Patching, GoesByTheFileWhereCaseIsIgnored) {
  root.write(".git/config", "");
  root.write(".env", "");
  const Tool tool = patch::apply_patch_tool(PatchWorkspace({.workspace = root.path()}));
  const Json patch = envelope("*** Add File: .ENV\n");
  EXPECT_FALSE(tool.intent(patch).paths_ignore_case);

  opening_ignores_case = true;
  EXPECT_THAT(add(".GIT/config"), HasSubstr(".git is read-only"));
  EXPECT_THAT(add(".Agents/new"), HasSubstr(".agents is read-only"));
  const Intent intent = tool.intent(patch);
  opening_ignores_case = false;
  EXPECT_THAT(intent.paths, ::testing::Contains(".env"));
  EXPECT_TRUE(intent.paths_ignore_case);
}

TEST_F(Patching, KeepsAFilesAclAndAttributesAndAddsNone) {
  // Version 2, then the owner, user 1234, the group, the mask and others, as in linux/posix_acl_xattr.h.
  constexpr std::array<std::uint32_t, 11> words{2, 0x60001, ~0U, 0x60002, 1234, 4, ~0U, 0x60010, ~0U, 0x20, ~0U};
  const std::string acl(reinterpret_cast<const char*>(words.data()), sizeof words);
  const fs::path file = root.write("with", "1\n");
  root.write("without", "1\n");
  if (::setxattr(file.c_str(), "system.posix_acl_access", acl.data(), acl.size(), 0) != 0 ||
      ::setxattr(file.c_str(), "user.origin", "here", 4, 0) != 0) {
    GTEST_SKIP() << "this file system has no ACLs or attributes";
  }
  ASSERT_EQ(::setxattr(root.path().c_str(), "system.posix_acl_default", acl.data(), acl.size(), 0), 0);
  EXPECT_EQ(apply("*** Update File: with\n*** Move to: moved\n+2\n*** Update File: without\n+2\n"), "no failure");
  EXPECT_EQ(attribute_of("moved", "system.posix_acl_access"), acl);
  EXPECT_EQ(attribute_of("moved", "user.origin"), "here");
  EXPECT_EQ(attribute_of("without", "system.posix_acl_access"), "none");
}

TEST_F(Patching, OverwritesAFileWhoseFolderIsReadOnlyAndCanUndoThat) {
  fs::permissions(root.write("fixed/file", "1\nlong line\n"), fs::perms::all);
  fs::permissions(root.path(), fs::perms::all);
  fs::permissions(root.path() / "fixed", static_cast<fs::perms>(0555));
  // This takes root's privileges over files away, and does nothing for anybody else.
  ::setfsuid(4321);
  const std::string undone = apply("*** Update File: fixed/file\n-1\n+2\n*** Add File: fixed/new\n");
  const std::string applied = apply("*** Update File: fixed/file\n-long line\n");
  ::setfsuid(::geteuid());
  fs::permissions(root.path() / "fixed", fs::perms::all);
  EXPECT_THAT(undone, HasSubstr("No file was changed."));
  EXPECT_EQ(applied, "no failure");
  EXPECT_EQ(files_in(root.path()), (Files{{"fixed/file", "1\n"}}));
}

TEST_F(Patching, GivesNewFilesToTheWorkspacesOwner) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  ASSERT_EQ(::chown(root.path().c_str(), 4321, 1234), 0);
  EXPECT_EQ(add("sub/new"), "no failure");
  for (const char* name : {"sub", "sub/new"}) {
    EXPECT_EQ(status_of(name).st_uid, 4321) << name;
    EXPECT_EQ(status_of(name).st_gid, 1234) << name;
  }
}

TEST_F(Patching, LosesNoEditBetweenWorkspacesThatShareAFile) {
  constexpr int edits = 50;
  root.write("sub/file", "");
  const auto append = [&](const fs::path& workspace, const char* path) {
    for (int edit = 0; edit < edits; ++edit)
      PatchWorkspace({.workspace = workspace}).apply(envelope(concat("*** Update File: ", path, "\n+x\n")));
  };
  auto other = std::async(std::launch::async, append, root.path() / "sub", "file");
  append(root.path(), "sub/file");
  other.get();
  EXPECT_EQ(std::ranges::count(root.read("sub/file"), 'x'), 2 * edits);
}

TEST_F(Patching, WaitsForAnotherProcessAndNeverBeginsOnceCancelled) {
  const PatchWorkspace workspace({.workspace = root.path()});
  Descriptor lock(::open(root.path().c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(::flock(lock.get(), LOCK_EX), 0);
  const std::stop_source stop;
  const auto attempt = [&] {
    return failure_of([&] { workspace.apply(envelope("*** Add File: new\n"), {}, stop.get_token()); });
  };
  auto waiting = std::async(std::launch::async, attempt);
  stop.request_stop();
  EXPECT_THAT(waiting.get(), StartsWith("cancelled: "));
  lock.reset();
  EXPECT_THAT(attempt(), StartsWith("cancelled: "));
  EXPECT_TRUE(fs::is_empty(root.path()));
}

TEST_F(Patching, RefusesFilesThatAreTooLargeTogether) {
  for (const char* name : {"a", "b", "c"}) fs::resize_file(root.write(name, ""), max_patch_total_bytes / 3 + 1);
  EXPECT_THAT(apply("*** Delete File: a\n*** Delete File: b\n*** Delete File: c\n"),
              HasSubstr("max_patch_total_bytes"));
  EXPECT_TRUE(fs::exists(root.path() / "a"));
}

}  // namespace
}  // namespace toolcell::testing
