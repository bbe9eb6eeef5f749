#include "shell/environment.hpp"

#include <unistd.h>

#include <array>

#include "base/credential_names.hpp"
#include "fixture.hpp"

namespace toolcell::shell {
namespace {

using Environment = ShellTest;

TEST(Credentials, AreKnownByTheirNames) {
  for (const char* name : {"OPENAI_API_KEY", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "npm_config__authToken",
                           "MYSQL_PWD", "APIKEY", "GITHUB_PAT", "DB_PASS", "GOOGLE_APPLICATION_CREDENTIALS"}) {
    EXPECT_TRUE(looks_like_credential(name)) << name;
  }
  for (const char* name :
       {"PATH", "PWD", "KEYBOARD", "TOKENIZERS_PARALLELISM", "GIT_CONFIG_KEY_0", "GIT_AUTHOR_NAME"}) {
    EXPECT_FALSE(looks_like_credential(name)) << name;
  }
}

TEST(LoginPath, KeepsTheHarnesssEntriesOnTheirSide) {
  EXPECT_EQ(merge_paths("/venv:/usr/bin:/late", "/shims:/usr/bin:/bin"), "/venv:/shims:/usr/bin:/bin:/late");
  EXPECT_EQ(merge_paths("/a:/b", "/new:/a:/b"), "/new:/a:/b");
  EXPECT_EQ(merge_paths("", "/bin"), "/bin");
}

TEST(DefaultShell, IsTheUsersOnlyIfItExistsAndIsPosix) {
  EXPECT_EQ(default_shell({}, {{"SHELL", "/bin/sh"}}), "/bin/sh");
  EXPECT_EQ(default_shell({}, {{"SHELL", "/bin/false"}}), default_shell({}, {}));
  EXPECT_EQ(default_shell({}, {{"SHELL", "/no/bash"}}), default_shell({}, {}));
}

TEST_F(Environment, LeavesOutCredentialsUnlessTheyArePassed) {
  const std::array variables{ScopedVariable("A_TOKEN", "a"), ScopedVariable("B_TOKEN", "b"), ScopedVariable("C", "c"),
                             ScopedVariable("TERM", "xterm")};
  options.environment.pass = {"B_*"};
  options.environment.set["D_KEY"] = "d";
  EXPECT_EQ(output_of("echo $A_TOKEN,$B_TOKEN,$C,$D_KEY,$TERM,$PAGER,$TOOLCELL_CALL_ID"), ",b,c,d,dumb,cat,call\n");
}

TEST_F(Environment, AnAllowListKeepsTheRestOut) {
  const std::array variables{ScopedVariable("MY_A", "a"), ScopedVariable("MY_KEY", "k"), ScopedVariable("C", "c")};
  options.environment.allow = {"MY_*"};
  EXPECT_EQ(output_of("echo $MY_A,$MY_KEY,$C"), "a,,\n");
}

TEST_F(Environment, WorksWithNoVariablesAtAll) {
  options.shell.login = true;
  options.environment.set.clear();
  std::array<char*, 1> none{};
  char** const before = std::exchange(environ, none.data());
  const std::string output = output_of("echo ok | cat");
  environ = before;
  EXPECT_EQ(output, "ok\n");
}

TEST_F(Environment, TheProfileRunsOnceAndCannotUndoOurRules) {
  const ScopedVariable path("PATH", "/my/venv:/usr/bin:/bin");
  options.shell.login = true;
  home.write(".profile",
             "echo chatter; echo >>~/runs; export MINE='a\nb' MY_TOKEN=t TERM=xterm PATH=/shims:/usr/bin:/bin");
  const auto first = begin(tool("exec_command"), {{"cmd", "true"}});
  EXPECT_EQ(output_of("echo \"$MINE,$MY_TOKEN,$TERM,$PATH\""), "a\nb,,dumb,/my/venv:/shims:/usr/bin:/bin\n");
  finish(first);
  EXPECT_EQ(home.read("runs"), "\n");
  EXPECT_EQ(exec({{"cmd", "echo \"[$MINE]\""}, {"login", false}})["output"], "[]\n");
}

TEST_F(Environment, ABrokenProfileCostsOnlyItsOwnVariables) {
  const ScopedVariable mine("MINE", "kept");
  options.shell.login = true;
  home.write(".profile", "exit 1");
  EXPECT_EQ(output_of("echo $MINE"), "kept\n");
}

TEST_F(Environment, AVariableThatIsNotUtf8ComesThroughTheLoginShellWhole) {
  ::setenv("LATIN", "caf\xE9", 1);
  options.shell.login = true;
  const Json result = call("exec_command", {{"cmd", R"(printf %s "$LATIN" | od -An -tx1)"}, {"yield_time_ms", 30'000}});
  EXPECT_EQ(result["output"], " 63 61 66 e9\n");
}

}  // namespace
}  // namespace toolcell::shell
