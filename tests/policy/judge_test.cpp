#include "policy/judge.hpp"

#include <random>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <toolcell/tool.hpp>

namespace toolcell::policy {
namespace {

using enum Decision;
using Words = std::vector<std::string>;

Decision on_tool(const Policy& policy, std::string_view tool, bool require_approval = false) {
  return judge(policy, tool, require_approval, {}).decision;
}

void expect_scripts(const Policy& policy, Decision expected, const Words& scripts, bool leaves_sandbox = false) {
  for (const auto& script : scripts) {
    const Intent intent{.commands = {script}, .leaves_sandbox = leaves_sandbox};
    EXPECT_EQ(judge(policy, "exec_command", false, intent).decision, expected) << script;
  }
}

void expect_paths(const Policy& policy, Decision expected, const Words& paths) {
  for (const auto& path : paths)
    EXPECT_EQ(judge(policy, "apply_patch", false, {.paths = {path}}).decision, expected) << path;
}

Words offered(const std::string& script, const Words& proposal, const Policy& policy = {}) {
  const Intent intent{.commands = {script}, .leaves_sandbox = true, .prefix_rule = proposal};
  return rule_to_offer(policy, "exec_command", intent).value_or(PolicyRule{}).command;
}

const Policy only_git_and_ls{.rules = {{.decision = allow, .command = {"git"}},
                                       {.decision = ask, .command = {"git", "push"}},
                                       {.decision = allow, .command = {"ls"}}},
                             .by_default = deny};
const Policy no_rm{.rules = {{.decision = deny, .command = {"rm"}, .reason = "use trash"}}};

TEST(Policy, AllowsAllButEscalationAndMarkedToolsByDefault) {
  EXPECT_EQ(on_tool({}, "get"), allow);
  EXPECT_EQ(on_tool({}, "pay", true), ask);
  expect_scripts({}, allow, {"rm -rf x", "$(x) > y", "'", ""});
  expect_scripts({}, ask, {"ls", ""}, true);
}

TEST(Policy, RanksANameOverAPatternOverTheDefault) {
  const Policy policy{.rules = {{.decision = allow, .tool = "git-hub__*"},
                                {.decision = deny, .tool = "*delete*"},
                                {.decision = allow, .tool = "delete_draft"}},
                      .by_default = ask};
  EXPECT_EQ(on_tool(policy, "git_hub__list"), allow);
  EXPECT_EQ(on_tool(policy, "git_hub__delete_repo"), deny);
  EXPECT_EQ(on_tool(policy, "delete_draft"), allow);
  EXPECT_EQ(on_tool(policy, "other"), ask);
}

TEST(Policy, LetsARuleButNotTheDefaultWaiveApproval) {
  EXPECT_EQ(on_tool({.rules = {{.decision = allow, .tool = "pay"}}}, "pay", true), allow);
  EXPECT_EQ(on_tool({.by_default = deny}, "pay", true), deny);
}

TEST(Policy, RanksACommandOverItsTool) {
  const Policy policy{.rules = {{.decision = ask, .tool = "exec_command"},
                                {.decision = allow, .command = {"ls"}},
                                {.decision = allow, .tool = "shell", .command = {"pwd"}}}};
  expect_scripts(policy, allow, {"ls"});
  expect_scripts(policy, ask, {"pwd", "ls; pwd"});
}

TEST(Policy, AllowsACompoundCommandOnlyIfEveryPartIs) {
  expect_scripts(only_git_and_ls, allow,
                 {"git status && ls | ls || ls; ls\nls", R"('git' commit -m "a; push \" b")", "ls *.c $HOME ${A} ~",
                  "git add *.c", "ls # ; pwd", "l\\\ns '$(pwd)'"});
  expect_scripts(only_git_and_ls, ask, {"git push", "ls && git -C x push", "git $WHAT", "git p*", "git {push,x}"});
  expect_scripts(only_git_and_ls, deny, {"ls && pwd", "ls a#;pwd", "ls # \\\npwd", "lsof", "./ls", "/tmp/git log", ""});
  EXPECT_EQ(judge(only_git_and_ls, "shell", false, {.commands = {"ls", "pwd"}}).decision, deny);
}

TEST(Policy, MatchesNoAllowRuleToWhatItCannotSplit) {
  expect_scripts(only_git_and_ls, deny,
                 {"ls > x",
                  "ls 2>&1",
                  "ls $(ls)",
                  "ls \"$(ls)\"",
                  "ls `ls`",
                  "ls <(ls)",
                  "A=1 ls",
                  "A=1; ls",
                  "ls &",
                  "(ls)",
                  "{ ls; }",
                  "if ls; then ls; fi",
                  "ls 'a",
                  "ls \"a",
                  "ls ${A:-b}",
                  "ls $((1))",
                  "ls $[1]",
                  "ls $'a'",
                  "l?",
                  "$A",
                  "ls )",
                  "ls \"$\\\n(pwd)\"",
                  std::string("ls \0", 4)});
}

TEST(Policy, FindsADeniedCommandHoweverItIsWrapped) {
  expect_scripts(
      no_rm, deny,
      {"rm x", "/bin/rm x", "\\rm x", "r''m x", "ls; rm x", "sh -c 'rm x'", R"(bash -lc "ls;r\"m\" x")", "echo $(rm x)",
       "echo `rm x`", "env rm x", "A=1 rm x", "sudo -u a rm x", "ls | xargs rm", "find . -exec rm {} +",
       "for f in *; do rm $f; done", "2>x rm y", ">&-rm x", "<& -rm x", "sh <<E\nrm x\nE"});
}

TEST(Policy, AsksWhenADeniedCommandCouldBeHidden) {
  expect_scripts(no_rm, ask,
                 {"$A x", "/bin/r? x", "<\\\n&-rm", "(\\\n(A))", "{rm,x}", "$(echo a) x", "env $A", "sh -c '$A'",
                  "cat x | sh", "eval \"$A\"", "$'\\x72m'", "echo \"$($A)\"", "cat <<E\nit's\nE\n$A 'b'",
                  "cat <<E\n$($A)\nE", "if true; then $A; fi"});
}

TEST(Policy, LeavesOrdinaryCommandsAloneBesideADenyRule) {
  expect_scripts(no_rm, allow,
                 {"grep rm *.c", "git commit -m 'rm it'", "rmdir x", "make > log 2>&1", "cd \"$(pwd)\" && ls",
                  "[ -f x ]", "find . -name rm", "timeout 5 make", "cat > x <<'E'\nit's $A\nE\nls", "A=1 make"});
}

TEST(Policy, SaysWhy) {
  const auto reason = [](const Policy& policy, const std::string& script) {
    return judge(policy, "exec_command", false, {.commands = {script}}).reason;
  };
  EXPECT_EQ(reason(no_rm, "ls"), "");
  EXPECT_EQ(reason(no_rm, "ls; rm x"), "the policy denies `rm`: use trash");
  EXPECT_EQ(reason(no_rm, "env rm x"), "the policy denies `rm`, which the command may run: use trash");
  EXPECT_EQ(reason(only_git_and_ls, "git push"), "the policy asks about `git push`");
  EXPECT_EQ(reason(only_git_and_ls, "ls; pwd -P"), "no rule of the policy allows `pwd -P`");
}

TEST(Policy, NeverAllowsRandomSyntaxFollowedByADeniedCommand) {
  const Words pieces{"'", "\"", "\\", "$",  "(", ")", "{", "}",  "<<", ">",
                     "&", "|",  ";",  "\n", " ", "#", "`", "ls", "E"};
  std::mt19937 random(static_cast<unsigned>(pieces.size()));
  for (int round = 0; round < 3000; ++round) {
    std::string script = "ls >x ";
    for (auto left = random() % 12; left > 0; --left) script += pieces[random() % pieces.size()];
    expect_scripts(no_rm, deny, {script + " \n\nrm x"});
  }
  expect_scripts(no_rm, ask, {std::string(100'000, '(')});
}

TEST(Policy, MatchesPaths) {
  const Policy policy{.rules = {{.decision = allow, .path = "src/**/*.c"},
                                {.decision = allow, .path = "*.md"},
                                {.decision = allow, .path = "./docs/"},
                                {.decision = allow, .path = "/tmp/out"},
                                {.decision = deny, .path = ".env*"}},
                      .by_default = ask};
  expect_paths(policy, allow, {"src/a.c", "src/x/y/a.c", "a/b.md", "docs/a/b", "./docs/a", "/tmp/out/a"});
  expect_paths(policy, ask, {"src/a.h", "x/src/a.c", "x/docs/a", "docs/../a", "/etc/a.md", "../a.md", "tmp/out/a"});
  expect_paths(policy, deny, {".env", "docs/.env.local", "/srv/.env"});
  EXPECT_EQ(judge(policy, "apply_patch", false, {.paths = {"a.md", ".env"}}).reason,
            "the policy denies changing `.env`");
}

TEST(Policy, DeniesAPathInAnyCaseOnlyWhereTheFileSystemIgnoresCase) {
  const Policy policy{.rules = {{.decision = deny, .path = "Secrets/*.pem"}, {.decision = allow, .path = "*.md"}},
                      .by_default = ask};
  const auto on = [&](const char* path, bool ignores_case) {
    return judge(policy, "apply_patch", false, {.paths = {path}, .paths_ignore_case = ignores_case}).decision;
  };
  EXPECT_EQ(on("secrets/a.PEM", true), deny);
  EXPECT_EQ(on("secrets/a.PEM", false), ask);
  EXPECT_EQ(on("README.md", true), allow);
}

TEST(Policy, DoesNotLiftTheSandboxForAnAllowRule) {
  expect_scripts(only_git_and_ls, ask, {"ls"}, true);
  expect_scripts({.rules = {{.decision = allow, .tool = "*"}}}, ask, {"ls"}, true);
  expect_scripts(only_git_and_ls, deny, {"pwd"}, true);
}

TEST(Offer, IsTheProposalOnlyIfThatCoversTheScriptAndSaysWhatRuns) {
  EXPECT_EQ(offered("npm i a && npm i b", {"npm", "i"}), (Words{"npm", "i"}));
  EXPECT_EQ(offered("npm i a", {"pip"}), (Words{"npm", "i", "a"}));
  EXPECT_EQ(offered("npm i a", {}), (Words{"npm", "i", "a"}));
  EXPECT_EQ(offered("npm i a && ls", {"npm"}), (Words{"npm", "i", "a"}));
  EXPECT_EQ(offered("python3.12 a.py", {"python3.12"}), (Words{"python3.12", "a.py"}));
  EXPECT_EQ(offered("sudo bash -c ls", {"sudo", "bash", "-c"}), (Words{"sudo", "bash", "-c", "ls"}));
}

TEST(Offer, IsWithheldIfItCouldNotSpareTheQuestion) {
  EXPECT_EQ(offered("npm i > log", {"npm"}), Words{});
  EXPECT_EQ(offered("bash", {"bash"}), Words{});
  EXPECT_EQ(offered("npm i $A", {}), Words{});
  EXPECT_EQ(offered("git push", {"git"}, only_git_and_ls), Words{});
  EXPECT_FALSE(rule_to_offer({}, "exec_command", {.commands = {"ls"}, .prefix_rule = {"ls"}}));
}

TEST(Offer, OnceAcceptedSparesMatchingEscalations) {
  Policy policy{.by_default = ask};
  const Intent intent{.commands = {"npm i a"}, .leaves_sandbox = true, .prefix_rule = {"npm", "i"}};
  policy.rules.push_back(rule_to_offer(policy, "exec_command", intent).value());
  expect_scripts(policy, allow, {"npm i b", "npm i b && npm i c"}, true);
  expect_scripts(policy, ask, {"npm publish", "npm i b && ls", "npm i b > x"}, true);
  EXPECT_EQ(offered("npm i b && make all", {"make"}, policy), Words{"make"});
}

}  // namespace
}  // namespace toolcell::policy
