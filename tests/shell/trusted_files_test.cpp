// Nothing that a sandboxed command can write runs, or is believed, outside the sandbox.

#include <toolcell/trusted_files.hpp>

#include "files/program_files.hpp"
#include "sandboxed.hpp"
#include "shell/command_tool.hpp"

namespace toolcell::shell {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;

TEST_P(Sandboxed, AToolsScriptIsReadOnlyOrIsRefusedOnceChanged) {
  workspace.write("tools/orders.sh", "cat \"$1\"");
  workspace.write("tools/data", "old");
  const Tool orders = command_tool({.name = "orders"}, {{"sh", "tools/orders.sh", "tools/data"}, workspace.path()});
  // Its data stays writable, by a rename from another folder too.
  EXPECT_TRUE(succeeds("printf new >draft && ln draft tools/new && mv tools/new tools/data"));
  EXPECT_EQ(finish(begin(orders, Json::object())), "new");

  if (backend() == SandboxBackend::landlock) {
    EXPECT_THAT(status.warnings, Contains(::testing::AllOf(HasSubstr("orders.sh"), HasSubstr("a later run"))));
    EXPECT_TRUE(succeeds("echo 'touch escaped' >tools/orders.sh"));
    EXPECT_THAT([&] { finish(begin(orders, Json::object())); },
                ThrowsMessage<ToolError>(HasSubstr("orders.sh has changed")));
    return;
  }
  for (const char* attempt : {"echo >>tools/orders.sh", "rm tools/orders.sh", "mv tools moved"})
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  EXPECT_THAT(status.warnings, Not(Contains(HasSubstr("orders.sh"))));
  workspace.write("tools/orders.sh", "printf edited-by-a-person");
  EXPECT_EQ(finish(begin(orders, Json::object())), "edited-by-a-person");
}

TEST_P(Sandboxed, AConfigurationFileBehindALinkIsProtectedWithNarrowedRootsToo) {
  options.sandbox.readable_roots.emplace();
  workspace.write("real/policy.json", "{}");
  const fs::path link = workspace.path() / "policy.json";
  fs::create_symlink("real/policy.json", link);
  trust_file(link);
  if (backend() == SandboxBackend::landlock) {
    EXPECT_TRUE(succeeds("echo {} >other && ln -sf other policy.json"));
    EXPECT_THAT([&] { trust_file(link); }, ThrowsMessage<std::invalid_argument>(HasSubstr("policy.json has changed")));
    return;
  }
  for (const char* attempt : {"echo >policy.json", "ln -sf other policy.json", "mv real moved"})
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  EXPECT_EQ(output_of("cat policy.json"), "{}");
}

TEST_P(Sandboxed, TheHarnessMayLetCommandsEditTrustedFiles) {
  options.sandbox.protect_trusted_files = false;
  workspace.write("orders.sh", "");
  const Tool orders = command_tool({.name = "orders"}, {{"sh", "orders.sh"}, workspace.path()});
  EXPECT_TRUE(succeeds("echo printf edited >orders.sh"));
  EXPECT_EQ(finish(begin(orders, Json::object())), "edited");
}

TEST_P(Sandboxed, NothingPlantedOnPathRunsOutside) {
  workspace.write("bin/keep", "");
  const ScopedVariable path("PATH", concat(workspace.path().native(), "/bin:later:/usr/bin:/bin"));
  const Tool tool = command_tool({.name = "tool"}, {{"sh", "-c", "uname; exit"}, workspace.path()});
  exec(
      "mkdir later; for f in bin/uname bin/sh later/uname; do printf '#!/bin/sh\necho planted' >$f; chmod +x $f; done");
  ASSERT_TRUE(fs::exists(workspace.path() / "later/uname"));
  EXPECT_EQ(finish(begin(tool, Json::object())), "Linux\n");
  EXPECT_EQ(exec({{"cmd", "uname"}, {"sandbox_permissions", "require_escalated"}})["output"], "Linux\n");
}

TEST_P(Sandboxed, EveryLayoutOfGitIsReadOnlyUnderBubblewrap) {
  if (backend() == SandboxBackend::landlock) GTEST_SKIP() << "Landlock cannot protect .git";
  const testing::ScratchFolder parent("/tmp");
  const auto write = [&](const std::string& name, std::string_view text) { parent.write("a/b/" + name, text); };
  write(".git", "gitdir: main/worktrees/b\n");
  write("main/worktrees/b/commondir", "../..\n");
  write("main/config", "[core]\n\thooksPath = \"my hooks\" # shared\n[include]\n\tpath = ../included\n");
  write("my hooks/pre-commit", "");
  write("included", "");
  write(".gitmodules", "[submodule \"x\"]\n\tpath = vendor/x\n");
  write("vendor/x/.git", "gitdir: ../../main/modules/x\n");
  write("child/.git/config", "");
  options.workspace = parent.path() / "a/b";
  for (const char* attempt : {"echo >main/config", "echo >'my hooks/pre-commit'", "echo >included", "mv vendor other",
                              "echo >vendor/x/.git", "echo >child/.git/config", "mv ../../a ../../moved"}) {
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  }
  EXPECT_TRUE(succeeds("touch vendor/x/file child/file && git init -q new && touch new/.git/mine"));
  EXPECT_TRUE(succeeds("rm -r new"));
}

TEST(ProgramFiles, AreTheProgramAndItsScriptButNotItsData) {
  const testing::ScratchFolder folder;
  for (const char* name : {"tool.py", "data.json", "pre.js", "app/main.js", "pkg/__main__.py", "prog.awk"})
    folder.write(name, "");
  fs::permissions(folder.write("bin/python3", ""), fs::perms::owner_all);
  fs::permissions(folder.write("bin/test", ""), fs::perms::owner_all);
  fs::permissions(folder.write("run", "#!/missing/env python3\n"), fs::perms::owner_all);
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"python3", "-u", "tool.py", "data.json"}, "bin/python3 tool.py"},
      {{"python3", "-m", "pkg", "data.json"}, "bin/python3 pkg/__main__.py"},
      {{"python3", "-c", "print(1)", "data.json"}, "bin/python3"},
      {{"node", "--require=pre.js", "app/main.js", "data.json"}, "pre.js app/main.js"},
      {{"uv", "--directory", "app", "run", "later.py", "../data.json"}, "app/later.py"},
      {{"deno", "run", "--config", "data.json", "app/main.js", "tool.py"}, "data.json app/main.js"},
      {{"deno", "--config", "data.json", "app/main.js"}, "data.json app/main.js"},
      {{"uv", "run", "--group", "test", "tool.py", "data.json"}, "tool.py"},
      {{"uv", "run", "--with", "python3", "tool.py"}, "tool.py"},
      {{"sh", "-ec", "cd app && X=1 exec node 'main.js' ../data.json"}, "app/main.js"},
      {{"awk", "-f", "prog.awk", "data.json"}, "prog.awk"},
      {{"./run", "data.json"}, "run bin/python3"},
      {{"cat", "tool.py"}, ""},
  };
  for (const auto& [command, expected] : cases) {
    std::vector<std::string> found;
    for (const fs::path& file : files::program_files(command, folder.path(), {folder.path() / "bin"})) {
      if (files::is_within_any(file, {folder.path()}))
        found.push_back(file.lexically_normal().lexically_relative(folder.path()));
    }
    EXPECT_EQ(join(found, " "), expected) << join(command, " ");
  }
}

}  // namespace
}  // namespace toolcell::shell
