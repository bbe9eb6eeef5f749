#include <algorithm>

#include "base/concat.hpp"
#include "fixture.hpp"
#include "support/processes.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Workspace : public HostTest {
 protected:
  SessionOptions options(Policy policy = {}, Approvals approvals = Approvals::deny) const {
    return {.workspace = folder.path(), .shell = {.login = false}, .policy = std::move(policy), .approvals = approvals};
  }

  static std::string command(const std::string& cmd) {
    return concat("tools.exec_command(", Json{{"cmd", cmd}}.dump(), ")");
  }

  static std::string adding(const std::string& path) {
    return concat("tools.apply_patch(`*** Begin Patch\n*** Add File: ", path, "\n+x\n*** End Patch`)");
  }

  ScratchFolder folder;
};

constexpr std::string_view add_file = "*** Begin Patch\n*** Add File: new.txt\n+hello\n*** End Patch";

TEST_F(Workspace, AScriptPatchesAFileAndACommandSeesIt) {
  EXPECT_EQ(
      run(concat("text(await tools.apply_patch(`", add_file, "`)); text((await ", command("cat new.txt"), ").output)"),
          options())
          .text(),
      "{}\nhello\n");
}

TEST_F(Workspace, ThePatchToolAlsoTakesAnOperation) {
  EXPECT_EQ(
      run("text((await tools.apply_patch({ type: 'create_file', path: 'a', diff: '+x' })).status)", options()).text(),
      "completed");
  EXPECT_EQ(folder.read("a"), "x");
}

TEST_F(Workspace, DirectCallsGetText) {
  Session session = host.open_session(options());
  EXPECT_THAT(session.call("apply_patch", Json(add_file)).value.parse().get<std::string>(), HasSubstr("A new.txt"));
  EXPECT_THAT(session.call("exec_command", Json{{"cmd", "exit 3"}}).value.parse().get<std::string>(),
              HasSubstr("exited with code 3"));
}

TEST_F(Workspace, AHeredocGoesToThePatchToolAndItsPolicy) {
  const std::string heredoc = command(concat("apply_patch <<'EOF'\n", add_file, "\nEOF"));
  EXPECT_THAT(rejection(heredoc, options({.rules = {{.tool = "apply_patch"}}})), StartsWith("denied: "));
  EXPECT_THAT(rejection(heredoc, options({.rules = {{.path = "*.txt"}}})), StartsWith("denied: "));
  EXPECT_FALSE(fs::exists(folder.path() / "new.txt"));
  EXPECT_THAT(run("text((await " + heredoc + ").output)", options()).text(), HasSubstr("A new.txt"));
  EXPECT_EQ(folder.read("new.txt"), "hello\n");
}

TEST_F(Workspace, ReadOnlyRefusesPatches) {
  SessionOptions read_only = options();
  read_only.sandbox.mode = SandboxMode::read_only;
  EXPECT_THAT(rejection(concat("tools.apply_patch(`", add_file, "`)"), read_only), HasSubstr("read-only"));
}

TEST_F(Workspace, ACompoundCommandIsAllowedOnlyIfEveryPartIs) {
  const Policy only_echo{.rules = {{.decision = Decision::allow, .command = {"echo"}}}, .by_default = Decision::deny};
  EXPECT_EQ(rejection(command("echo a && echo b"), options(only_echo)), "resolved");
  for (const char* cmd : {"echo a && touch made", "echo $(touch made)", "echo a > made"}) {
    EXPECT_THAT(rejection(command(cmd), options(only_echo)), StartsWith("denied: "));
  }
  EXPECT_FALSE(fs::exists(folder.path() / "made"));
}

TEST_F(Workspace, LeavingTheSandboxAsksOnceIfTheRuleIsAccepted) {
  const ScratchFolder outside;
  SessionOptions asking = options({}, Approvals::ask);
  asking.sandbox.private_tmp = true;
  Session session = host.open_session(asking);
  run(session,
      concat(
          "yield_control(); for (const name of ['a', 'b']) await tools.exec_command({ cmd: `touch ",
          outside.path().native(),
          "/${name}`, sandbox_permissions: 'require_escalated', justification: 'a marker', prefix_rule: ['touch'] })"));
  const Event event = awaited<ApprovalRequested>();
  EXPECT_EQ(std::get<ApprovalRequested>(event.body).intent.justification, "a marker");
  EXPECT_FALSE(fs::exists(outside.path() / "a"));
  host.answer_approval(event.call_id, {.approved = true, .remember = true});
  EXPECT_EQ(finish(session).status, Status::completed);
  EXPECT_TRUE(fs::exists(outside.path() / "b"));
}

TEST_F(Workspace, NarrowedSessionsSeeNothingOfEachOthersFilesCommandsOrStores) {
  const ScratchFolder other_folder;
  const std::string secret = other_folder.write("secret", "classified");
  const auto open = [&](const ScratchFolder& own) {
    return host.open_session(
        {.workspace = own.path(), .sandbox = {.readable_roots = std::vector<fs::path>()}, .shell = {.login = false}});
  };
  Session ours = open(folder);
  Session theirs = open(other_folder);
  const std::string id =
      run(theirs,
          "store('k', 1); text((await tools.exec_command({ cmd: 'sleep 600', yield_time_ms: 250 })).session_id)")
          .text();

  EXPECT_EQ(run(theirs, concat("text((await ", command("cat " + secret), ").output)")).text(), "classified");
  EXPECT_EQ(run(ours, concat("text((await ", command("cat " + secret), ").exit_code)")).text(), "1");
  EXPECT_EQ(run(ours, concat("await tools.apply_patch(`*** Begin Patch\n*** Update File: ", secret,
                             "\n@@\n-classifed\n+x\n*** End Patch`)"))
                .error.find("classified"),
            std::string::npos);
  EXPECT_THAT(run(ours, concat("await tools.write_stdin({ session_id: ", id, " })")).error,
              HasSubstr("Unknown process id"));
  EXPECT_EQ(run(ours, "text(load('k'))").text(), "undefined");
}

TEST_F(Workspace, ClosingTheSessionLeavesNoCommand) {
  Session session = host.open_session(options());
  run(session, "await tools.exec_command({ cmd: 'sleep 600 & sleep 600', yield_time_ms: 250 })");
  const pid_t worker = children_of(::getpid()).front();
  EXPECT_GT(children_of(::getpid()).size(), 1);
  session.close();
  EXPECT_THAT(children_of(::getpid()), ::testing::ElementsAre(worker));
}

TEST_F(Workspace, MustBeAFolder) {
  EXPECT_THAT([&] { host.open_session({.workspace = folder.path() / "missing"}); },
              ::testing::ThrowsMessage<std::invalid_argument>(HasSubstr("missing: No such file")));
}

TEST_F(Workspace, PatchesLeaveTheSandboxsReadOnlyFoldersAlone) {
  SessionOptions guarded = options();
  guarded.sandbox.read_only_names.push_back(folder.path() / "deep/kept/");
  for (const char* path : {".codex/config.toml", ".git/config", "deep/kept/a"}) {
    EXPECT_THAT(rejection(adding(path), guarded), StartsWith("patch_rejected: ")) << path;
  }
  EXPECT_TRUE(fs::is_empty(folder.path()));
  EXPECT_EQ(rejection(adding("deep/kept2"), guarded), "resolved");
  guarded.sandbox.read_only_names.clear();
  EXPECT_EQ(rejection(adding(".git/config"), guarded), "resolved");
}

TEST_F(Workspace, AnAbsoluteRuleMatchesInsideTheWorkspaceHoweverThatIsSpelt) {
  const ScratchFolder links;
  fs::create_symlink(folder.path(), links.path() / "alias");
  const auto denying = [&](const fs::path& pattern) {
    SessionOptions denied = options({.rules = {{.path = pattern}}});
    denied.workspace = links.path() / "alias";
    return denied;
  };
  for (const fs::path& pattern :
       {folder.path() / "keys", links.path() / "alias/keys/*", folder.path(), fs::path("/**/keys")}) {
    EXPECT_THAT(rejection(adding("keys/a"), denying(pattern)), StartsWith("denied: ")) << pattern;
  }
  EXPECT_EQ(rejection(adding("sub/keys/a"), denying(folder.path() / "keys")), "resolved");
  EXPECT_EQ(rejection(adding("keys/a"), denying("/**")), "resolved");
}

TEST_F(Workspace, DirectCallsMayComeInTheFormThatWasDeclared) {
  Session session = host.open_session(options());
  EXPECT_FALSE(session.call("apply_patch", Json{{"input", add_file}}).error);
  EXPECT_EQ(folder.read("new.txt"), "hello\n");
  EXPECT_THAT(
      session.call("exec_command", Json{{"cmd", "exit 3"}, {"tty", nullptr}, {"yield_time_ms", nullptr}}).value.text(),
      HasSubstr("exited with code 3"));
  EXPECT_THAT(session.call("write_stdin", Json{{"session_id", 1}, {"yield_time_ms", nullptr}}).error->what(),
              HasSubstr("Unknown process id"));
}

TEST_F(Workspace, PollsAndSearchesAreSparedTheDefaultButNotARule) {
  SessionOptions strict = options({.by_default = Decision::deny});
  strict.tool_search = true;
  const std::string poll = "tools.write_stdin({ session_id: 1 })";
  const std::string search = "tools.tool_search({ query: 'patch' })";
  EXPECT_THAT(rejection(poll, strict), HasSubstr("Unknown process id"));
  EXPECT_EQ(rejection(search, strict), "resolved");
  EXPECT_THAT(rejection("tools.write_stdin({ session_id: 1, chars: 'x' })", strict), StartsWith("denied: "));
  strict.policy.rules = {{.tool = "write_stdin"}, {.tool = "tool_*"}};
  for (const std::string& call : {poll, search}) EXPECT_THAT(rejection(call, strict), StartsWith("denied: "));
}

TEST_F(Workspace, AMalformedPatchGetsItsOwnErrorWhateverThePolicy) {
  const PolicyRule sources{.decision = Decision::allow, .path = "src/**"};
  for (const Policy& policy : {Policy{{sources}, Decision::deny}, Policy{{sources, {.tool = "apply_patch"}}}}) {
    EXPECT_THAT(rejection("tools.apply_patch('*** Add File: src/a')", options(policy)), StartsWith("patch_invalid: "));
    EXPECT_THAT(rejection(adding("a"), options(policy)), StartsWith("denied: "));
  }
}

}  // namespace
}  // namespace toolcell::testing
