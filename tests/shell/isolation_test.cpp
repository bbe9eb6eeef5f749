// Nothing outside the sandbox is changed or overheard. Each test aims only at what it has made itself.

#include <fcntl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include <boost/asio/local/stream_protocol.hpp>

#include "base/random.hpp"
#include "base/spawn.hpp"
#include "process/plan.hpp"
#include "sandboxed.hpp"

namespace toolcell::shell {
namespace {

namespace fs = std::filesystem;

// The linux/keyctl.h that we build against is not valid C++.
constexpr int join_session_keyring = 1;
constexpr int session_keyring = -3;

TEST_P(Sandboxed, KernelSettingsCannotBeOpenedForWriting) {
  EXPECT_EQ(probe("open-to-read /proc/sys/kernel/hostname"), "allowed\n");
  EXPECT_EQ(probe("open-to-write /proc/sys/kernel/hostname"), "refused\n");
  EXPECT_EQ(probe("user-namespace"), "refused\n");
}

TEST_P(Sandboxed, TheHostsDevicesAreMountedReadOnlyForRoot) {
  if (backend() == SandboxBackend::landlock || ::geteuid() != 0) GTEST_SKIP() << "only root owns them";
  EXPECT_THAT(output_of("grep ' /dev/null ' /proc/mounts | tail -1"), HasSubstr(" ro,"));
  EXPECT_TRUE(succeeds("echo >/dev/null"));
}

TEST_P(Sandboxed, AnotherProcessKeepsItsLimitsAndPriority) {
  const pid_t other = spawn_program({"/bin/sleep", "1000"}, {});
  for (const char* action : {"limit ", "renice ", "pin "}) {
    EXPECT_EQ(probe(action, other), "refused\n") << action;
    EXPECT_EQ(probe(action, 0), "allowed\n") << action;
  }
  ::kill(other, SIGKILL);
  ::waitpid(other, nullptr, 0);
}

TEST_P(Sandboxed, AnotherTerminalCannotBeOpened) {
  const Descriptor terminal(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  ASSERT_EQ(::unlockpt(terminal.get()), 0);
  const std::string path = ::ptsname(terminal.get());
  EXPECT_EQ(probe("open-to-read ", path), "refused\n");
  EXPECT_EQ(probe("open-to-write ", path), "refused\n");
}

TEST_P(Sandboxed, ANamedPipeOutsideCannotBeWritten) {
  if (process::landlock_version() < process::landlock_with_renames) GTEST_SKIP() << "this takes Landlock";
  const Lifeline pipe(outside.path() / "pipe");
  const Lifeline own_pipe(workspace.path() / "pipe");
  EXPECT_EQ(probe("open-to-write ", there, "/pipe"), "refused\n");
  EXPECT_EQ(probe("open-to-write pipe"), "allowed\n");
}

TEST_P(Sandboxed, KeysAndSharedMemoryAreOutOfReachEvenWithTheNetworkOn) {
  options.sandbox.network = true;
  const int memory = ::shmget(IPC_PRIVATE, 1, 0666);
  EXPECT_EQ(probe("inspect-memory ", memory), "refused\n");
  ::shmctl(memory, IPC_RMID, nullptr);

  if (::syscall(SYS_keyctl, join_session_keyring, nullptr) < 0) GTEST_SKIP() << "there are no keyrings here";
  const long key = ::syscall(SYS_add_key, "user", "toolcell-test", "secret", 6, session_keyring);
  ASSERT_GT(key, 0);
  EXPECT_EQ(probe("read-key ", key), "refused\n");
  EXPECT_THAT(exec({{"cmd", concat(TOOLCELL_TEST_PROBE " read-key ", key)},
                    {"sandbox_permissions", "require_escalated"}})["output"],
              "allowed\n");
}

TEST_P(Sandboxed, ReadOnlyCommandsChangeNoModeOrTime) {
  options.sandbox.mode = SandboxMode::read_only;
  const fs::path file = workspace.write("file", "");
  EXPECT_FALSE(succeeds("chmod 777 file"));
  EXPECT_FALSE(succeeds("touch -d 2000-01-01 file"));
  EXPECT_FALSE(succeeds("chmod 777 ."));
  EXPECT_EQ(fs::status(file).permissions() & fs::perms::others_write, fs::perms::none);
}

TEST_P(Sandboxed, NoFileOfRootsBecomesSetUserId) {
  EXPECT_EQ(succeeds("touch file && chmod u+s file"), output_of("id -u") != "0\n");
  EXPECT_TRUE(succeeds("mkdir folder && chmod g+s folder && chmod 755 file"));
}

TEST_P(Sandboxed, OwnUnixSocketsWorkWhereOthersStayOutOfReach) {
  const std::string name = random_hex(16);
  const boost::asio::local::stream_protocol::acceptor in_workspace(io, {workspace.path() / "theirs"});
  const boost::asio::local::stream_protocol::acceptor abstract(io, {concat('\0', name)});
  EXPECT_EQ(probe("connect-path theirs"), "refused\n");
  EXPECT_EQ(probe("connect-path @", name), "refused\n");
  if (process::landlock_version() >= process::landlock_with_unix_sockets) {
    EXPECT_EQ(probe("serve mine"), "allowed\n");
  } else {
    EXPECT_THAT(probe("serve mine"), HasSubstr("the sandbox refuses Unix sockets"));
  }
}

TEST_P(Sandboxed, NewFilesBelongToTheWorkspacesOwnerAndRootsFilesStayUsable) {
  workspace.write("by_harness", "a\n");
  home.write("private", "b\n");
  const std::string script =
      "mkdir new && cat ~/private >>by_harness && cp by_harness new/file && echo ok >/dev/stdout";
  EXPECT_EQ(output_of(script), "ok\n");
  EXPECT_EQ(workspace.read("new/file"), "a\nb\n");
  EXPECT_EQ(output_of("stat -c %u:%g new new/file | uniq"), output_of("stat -c %u:%g ."));
  struct stat made{};
  ASSERT_EQ(::stat((workspace.path() / "new/file").c_str(), &made), 0);
  EXPECT_EQ(made.st_uid, harness() == Harness::as_started ? ::geteuid() : ordinary_user);
}

TEST_P(Sandboxed, CommandsHoldNoCapabilityThatTheyDoNotNeed) {
  fs::create_symlink("elsewhere", workspace.path() / ".git");
  const bool acts_for_owner = harness() == Harness::root_in_another_users_folder;
  EXPECT_EQ(output_of("grep CapPrm /proc/self/status"),
            concat("CapPrm:\t000000000000000", acts_for_owner ? 2 : 0, '\n'));
}

TEST_P(Sandboxed, AStateFolderThatIsMadeWhileACommandRunsIsHiddenFromIt) {
  if (process::landlock_version() < process::landlock_with_renames) GTEST_SKIP() << "this takes Landlock";
  const ScopedVariable state("XDG_STATE_HOME", there);
  const Json started = start(concat(": >ready; until [ -e go ]; do sleep 0.01; done; cat ", there, "/toolcell/token"));
  run_until_exists("ready");
  outside.write("toolcell/token", "secret");
  workspace.write("go", "");
  EXPECT_THAT(to_end(started)["output"].get<std::string>(), HasSubstr("Permission denied"));
}

TEST_P(Sandboxed, TheStateFolderIsHiddenOrTheHarnessIsTold) {
  {
    const ScopedVariable state("XDG_STATE_HOME", there + "/state");
    outside.write("state/toolcell/token", "secret");
    outside.write("state/other/file", "public");
    EXPECT_EQ(output_of(concat("cat ", there, "/state/*/* ", there, "/state/toolcell/token 2>/dev/null")), "public");
    EXPECT_TRUE(status.hides_state_folder);
  }
  const ScopedVariable state("XDG_STATE_HOME", workspace.path() / "state");
  workspace.write("state/toolcell/token", "secret");
  const std::string seen = output_of("cat state/toolcell/token; echo >state/toolcell/new; mv state moved");
  if (backend() == SandboxBackend::landlock) {
    EXPECT_FALSE(status.hides_state_folder);
    EXPECT_THAT(status.warnings, ::testing::Contains(HasSubstr("XDG_STATE_HOME")));
    return;
  }
  EXPECT_THAT(seen, Not(HasSubstr("secret")));
  EXPECT_EQ(workspace.read("state/toolcell/token"), "secret");
  EXPECT_FALSE(fs::exists(workspace.path() / "state/toolcell/new"));
}

}  // namespace
}  // namespace toolcell::shell
