#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include "base/random.hpp"
#include "sandboxed.hpp"

namespace toolcell::shell {
namespace {

namespace asio = boost::asio;
namespace fs = std::filesystem;

TEST_P(Sandboxed, WritesInTheWorkspaceAndTmpAndNowhereElse) {
  const testing::ScratchFolder in_tmp("/tmp");
  outside.write("file", "before");
  EXPECT_TRUE(succeeds(
      concat("mkdir a; cat ", there, "/file >a/b; mv a/b copy; : >/dev/null; cp copy ", in_tmp.path().native())));
  EXPECT_EQ(workspace.read("copy"), "before");
  EXPECT_EQ(in_tmp.read("copy"), "before");
  for (const char* attempt : {"echo x >$T/file", "touch $T/new", "rm $T/file", "truncate -s0 $T/file",
                              "ln -s $T link; echo x >link/file", "ln $T/file hard && echo x >hard"}) {
    EXPECT_FALSE(succeeds(concat("T=", there, "; ", attempt))) << attempt;
  }
  EXPECT_EQ(outside.read("file"), "before");
  EXPECT_FALSE(fs::exists(outside.path() / "new"));
}

TEST_P(Sandboxed, ReadOnlyWritesNothing) {
  const testing::ScratchFolder in_tmp("/tmp");
  options.sandbox.mode = SandboxMode::read_only;
  workspace.write("file", "text");
  EXPECT_EQ(output_of("cat file"), "text");
  EXPECT_FALSE(succeeds("touch new"));
  EXPECT_FALSE(succeeds(concat("touch ", in_tmp.path().native(), "/new")));
}

TEST_P(Sandboxed, WritesInFurtherRootsWhichMustExist) {
  options.sandbox.writable_roots = {outside.path()};
  EXPECT_TRUE(succeeds(concat("touch ", there, "/new")));
  options.sandbox.writable_roots = {"missing"};
  EXPECT_THAT(check().text, HasSubstr("/missing in the sandbox: No such file"));
}

TEST_P(Sandboxed, ARootThatBecomesALinkIsNotFollowed) {
  workspace.write("root/file", "");
  options.sandbox.writable_roots = {"root"};
  EXPECT_TRUE(succeeds("true"));
  fs::remove_all(workspace.path() / "root");
  fs::create_symlink(outside.path(), workspace.path() / "root");
  EXPECT_THAT([&] { exec("touch root/new"); }, ThrowsMessage<ToolError>(HasSubstr("has been replaced by a link")));
}

TEST_P(Sandboxed, ReachesServersOnlyWithTheNetworkOn) {
  const asio::ip::tcp::acceptor tcp(io, {asio::ip::address_v4::loopback(), 0});
  const asio::local::stream_protocol::acceptor local(io, {there + "/socket"});
  const std::string connect = concat("p='" TOOLCELL_TEST_PROBE "'; \"$p\" connect-port ", tcp.local_endpoint().port(),
                                     "; \"$p\" connect-path ", there, "/socket");
  EXPECT_EQ(output_of(connect), "refused\nrefused\n");
  close();
  options.sandbox.network = true;
  EXPECT_EQ(output_of(connect), "allowed\nallowed\n");
}

TEST_P(Sandboxed, GitStaysReadOnlyOrTheReportSaysThatItCannot) {
  if (backend() == SandboxBackend::landlock) {
    EXPECT_THAT(check().text, HasSubstr("cannot keep .git read-only"));
    return;
  }
  workspace.write(".git/config", "before");
  for (const char* attempt : {"echo x >.git/config", "touch .git/new", "mv .git moved", "rm -r .git"}) {
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  }
  EXPECT_EQ(output_of("cat .git/config; ls -A"), "before.git\n");

  fs::rename(workspace.path() / ".git", workspace.path() / "real");
  workspace.write(".git", "gitdir: real\r\n");
  EXPECT_FALSE(succeeds("echo x >.git"));
  EXPECT_FALSE(succeeds("echo x >real/config"));
}

TEST_P(Sandboxed, NarrowedCommandsAreNotSentToFoldersThatRefuseThem) {
  options.sandbox.readable_roots.emplace();
  options.environment.set = {{"HOME", there}, {"XDG_CONFIG_HOME", there}, {"PATH", there + ":/usr/bin:/bin"}};
  outside.write(".gitconfig", "");
  outside.write("absent", "");
  EXPECT_THAT(output_of("cat ~/.gitconfig"), HasSubstr("No such file"));
  EXPECT_EQ(exec("env absent")["exit_code"], 127);
  if (backend() != SandboxBackend::landlock) return;
  EXPECT_EQ(output_of(R"([ "$HOME" = "$TMPDIR" ] && echo "$PATH$XDG_CONFIG_HOME")"), "/usr/bin:/bin\n");
}

TEST_P(Sandboxed, NarrowedSessionsCannotReadEachOthersFilesOrCommands) {
  const testing::ScratchFolder shared;
  shared.write("file", "shared\n");
  options.sandbox.readable_roots = {shared.path()};
  Options theirs = options;
  theirs.workspace = outside.path();
  Shell other(io.get_executor(), theirs);
  const std::string secret = random_hex(16);
  const std::string keep_secret = concat("echo ", secret, " | tee $TMPDIR/file >file; : >ready; sleep 1000; :");
  finish(begin(other.tools().front(), {{"cmd", keep_secret}, {"yield_time_ms", 0}}));
  run_until([&] { return fs::exists(outside.path() / "ready"); });
  ASSERT_EQ(outside.read("file"), secret + "\n");

  const std::string seen = output_of(concat("ln -s ", there, " .git; cat ", shared.path().native(), "/file ", there,
                                            "/file /tmp/file /tmp/*/file /proc/[0-9]*/cmdline 2>/dev/null"));
  EXPECT_THAT(seen, StartsWith("shared\n"));
  EXPECT_THAT(seen + output_of("cat .git/file"), Not(HasSubstr(secret)));
  EXPECT_FALSE(succeeds(concat("touch ", shared.path().native(), "/new")));
  EXPECT_TRUE(succeeds("touch mine"));
}

TEST_P(Sandboxed, APrivateTmpLastsForTheSessionAndNoLonger) {
  const testing::ScratchFolder in_tmp("/tmp");
  const ScopedVariable tmpdir("TMPDIR", there);
  options.sandbox.private_tmp = true;
  EXPECT_TRUE(succeeds("mkdir $TMPDIR/a; echo kept >$TMPDIR/a/file; chmod a-w $TMPDIR/a"));
  EXPECT_EQ(output_of("cat $TMPDIR/a/file"), "kept\n");
  EXPECT_FALSE(succeeds(concat("touch ", in_tmp.path().native(), "/new")));
  EXPECT_FALSE(fs::is_empty(there));
  close();
  EXPECT_TRUE(fs::is_empty(there));
}

TEST_P(Sandboxed, AWorkspaceMayBeWhereTheSandboxHasFoldersOfItsOwn) {
  options.sandbox.private_tmp = true;
  for (const char* parent : {"/tmp", "/dev/shm"}) {
    const testing::ScratchFolder folder(parent);
    options.workspace = folder.path();
    EXPECT_TRUE(succeeds("echo here >file"));
    EXPECT_EQ(folder.read("file"), "here\n");
    close();
  }
}

TEST_P(Sandboxed, AMountPointThatBecomesALinkIsNotFollowed) {
  if (backend() == SandboxBackend::landlock) GTEST_SKIP() << "Landlock mounts nothing";
  const testing::ScratchFolder parent("/tmp");
  options.workspace = parent.write("workspace/file", "").parent_path();
  options.sandbox.private_tmp = true;
  EXPECT_TRUE(succeeds(concat("p=", parent.path().native(), "; mv $p /tmp/moved && ln -s ", there, " $p")));
  EXPECT_THAT([&] { exec("true"); }, ThrowsMessage<ToolError>(HasSubstr("has been replaced by a link")));
}

TEST_P(Sandboxed, TheHarnessIsOutOfReach) {
  EXPECT_FALSE(succeeds(concat("cat /proc/", ::getpid(), "/environ >/dev/null")));
}

TEST_P(Sandboxed, ATerminalHasANameAndCanBeOpenedAgain) {
  const Json last = to_end(type(start("tty -s && tty && read line </dev/tty && echo got $line", true), "it\n"));
  EXPECT_THAT(last["output"].get<std::string>(), EndsWith("got it\r\n"));
}

TEST_P(Sandboxed, DaemonsEndWithTheirCommand) {
  const Lifeline lifeline(workspace.path() / "lifeline");
  EXPECT_TRUE(
      succeeds("exec 9>lifeline; setsid sh -c ': >ready; sleep 1000' & until [ -e ready ]; do sleep 0.01; done"));
  EXPECT_FALSE(lifeline.held());
}

TEST_P(Sandboxed, CtrlCCanBeTrappedWithOrWithoutATerminal) {
  for (const bool tty : {false, true}) {
    const Json started =
        start("trap 'echo caught >/dev/stdout; exit 9' INT; : >ready; while :; do sleep 0.05; done", tty);
    run_until_exists("ready");
    fs::remove(workspace.path() / "ready");
    const Json last = to_end(type(started, "\x03"));
    EXPECT_THAT(last["output"].get<std::string>(), HasSubstr("caught"));
    EXPECT_EQ(last["exit_code"], 9);
  }
}

TEST_P(Sandboxed, AFailureToStartHasItsReason) {
  EXPECT_THAT(([&] { exec({{"cmd", "true"}, {"workdir", "missing"}}); }),
              ThrowsMessage<ToolError>(EndsWith("/missing: No such file or directory")));
}

TEST_P(Sandboxed, AnEscalatedCommandRunsOutsideAndUntouchedByAWritableProfile) {
  options.shell.login = true;
  options.environment.set["HOME"] = workspace.path();
  workspace.write(".profile", concat("touch ", there, "/by_profile; export MINE=set PATH=~/bin:/trusted:$PATH"));
  const std::string script = concat("mktemp -p ", there, " >/dev/null 2>&1; echo $?,$MINE,$PATH");
  const std::string escalated = exec({{"cmd", script}, {"sandbox_permissions", "require_escalated"}})["output"];
  EXPECT_THAT(escalated, StartsWith("0,,"));
  EXPECT_THAT(escalated, HasSubstr("/trusted:"));
  EXPECT_THAT(escalated, Not(HasSubstr(workspace.path().native())));
  EXPECT_THAT(output_of(script), StartsWith("1,set,"));
  EXPECT_FALSE(fs::exists(outside.path() / "by_profile"));
}

class BrokenBubblewrap : public ShellTest {
 public:
  void install_in(const testing::ScratchFolder& folder) {
    options.sandbox = {.backend = SandboxBackend::bubblewrap};
    options.sandbox.bubblewrap = folder.write("bwrap", "#!/bin/sh\necho >>$0.runs; echo no namespaces >&2; exit 1");
    fs::permissions(options.sandbox.bubblewrap, fs::perms::owner_all);
  }
};

TEST_F(BrokenBubblewrap, RefusesCommandsWithTheReasonAndIsTriedOnlyOnceAndWhenNeeded) {
  install_in(home);
  tool("exec_command").intent({{"cmd", "true"}});
  close();
  EXPECT_FALSE(fs::exists(home.path() / "bwrap.runs"));
  for (int session = 0; session < 2; ++session) {
    EXPECT_THAT([&] { exec("touch ran"); }, ThrowsMessage<ToolError>(HasSubstr("(bubblewrap: no namespaces)")));
    close();
  }
  EXPECT_FALSE(fs::exists(workspace.path() / "ran"));
  EXPECT_EQ(home.read("bwrap.runs"), "\n");
}

TEST_F(BrokenBubblewrap, GivesWayToLandlock) {
  install_in(home);
  options.sandbox.backend = SandboxBackend::automatic;
  EXPECT_THAT(check().text, ::testing::AllOf(HasSubstr("Landlock"), HasSubstr("bubblewrap: no namespaces")));
}

TEST_F(BrokenBubblewrap, IsNeverRunFromInsideTheWorkspace) {
  install_in(workspace);
  EXPECT_THAT(check().text, HasSubstr("is inside the workspace"));
  EXPECT_FALSE(fs::exists(workspace.path() / "bwrap.runs"));
}

}  // namespace
}  // namespace toolcell::shell
