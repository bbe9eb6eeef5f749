// Runs toolcell on imitations of platforms that lack something, and under low ulimits.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstddef>
#include <future>

#include <gmock/gmock.h>

#include "base/concat.hpp"
#include "cells/time_zone_warning.hpp"
#include "support/program.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// A system call that fails with `error`, if one of its arguments has `bits` under `mask`.
struct Lack {
  std::uint32_t call;
  std::uint32_t error;
  std::uint32_t mask = 0;
  std::uint32_t bits = 0;
  std::uint32_t argument = 0;
};

const Lack no_pidfd_open{434, ENOSYS};
const Lack no_close_range{436, ENOSYS};
const Lack no_openat2{437, ENOSYS};
const Lack no_landlock{444, ENOSYS};
const Lack no_user_namespaces{SYS_clone, EPERM, CLONE_NEWUSER, CLONE_NEWUSER};
/// An "error" of 0 makes the call do nothing and succeed. setrlimit is the form that asks for no old value.
const Lack no_rlimits{SYS_prlimit64, 0, ~0U, 0, 3};

/// /proc then numbers processes differently from toolcell.
constexpr const char* in_own_pid_namespace = "exec unshare --map-root-user --pid --fork";
/// Takes 512 MiB, and stays busy until it is measured.
constexpr const char* fill_and_spin =
    "const kept = []; while (kept.length < 512) kept.push(new Uint8Array(1 << 20).fill(1)); while (kept.length);";

void impose_on_this_thread(const Lack& lack) {
  std::vector<sock_filter> code{
      {BPF_LD | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ, 0, 4, lack.call},
      {BPF_LD | BPF_ABS, 0, 0, std::uint32_t{offsetof(seccomp_data, args)} + (8 * lack.argument)},
      {BPF_ALU | BPF_AND, 0, 0, lack.mask},
      {BPF_JMP | BPF_JEQ, 0, 1, lack.bits},
      {BPF_RET, 0, 0, SECCOMP_RET_ERRNO | lack.error},
      {BPF_RET, 0, 0, SECCOMP_RET_ALLOW},
  };
  const sock_fprog program{static_cast<unsigned short>(code.size()), code.data()};
  check(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  check(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "prctl");
}

class Platform : public ::testing::Test {
 protected:
  /// All that `toolcell` prints. `start` is the shell's text before its name.
  std::string run(const std::vector<std::string>& arguments, const std::vector<Lack>& lacks = {},
                  const std::string& start = "exec") const {
    std::vector<std::string> argv = toolcell(arguments);
    argv.insert(argv.begin(), {"sh", "-c", start + " \"$@\"", "sh"});
    const Outcome outcome = std::async(std::launch::async, [&] {
                              for (const Lack& lack : lacks) impose_on_this_thread(lack);
                              return Program(argv, workspace.path()).finish();
                            }).get();
    return outcome.out + outcome.err;
  }

  std::string run_command(const std::string& command, const std::vector<Lack>& lacks,
                          const std::string& mode = "workspace-write") const {
    const std::string script = concat("text((await tools.exec_command({login: false, cmd: `", command, "`})).output)");
    return run({"run", "--sandbox", mode, "-e", script}, lacks);
  }

  bool has_backend(const std::string& name) const {
    return run({"run", "--sandbox-backend", name, "-e",
                "text((await tools.shell({commands: [':']})).output.length + 41)"})
        .starts_with("42");
  }

  ScratchFolder workspace{"/var/tmp"};
};

TEST_F(Platform, CellsAndCommandsRunWithoutTheCallsThatGvisorAndLambdaLack) {
  const std::vector<Lack> lacks{no_pidfd_open,
                                no_close_range,
                                no_openat2,
                                {SYS_prctl, EPERM, ~0U, PR_SET_PDEATHSIG},
                                {SYS_prctl, EINVAL, ~0U, PR_SET_CHILD_SUBREAPER}};
  EXPECT_THAT(run_command("echo $((6 * 7))", lacks, "danger-full-access"), HasSubstr("42"));
  if (has_backend("auto")) {
    EXPECT_THAT(run_command("echo $((6 * 7))", lacks), HasSubstr("42"));
  }
}

TEST_F(Platform, WithoutUserNamespacesTheHarnessIsToldOfLandlock) {
  if (!has_backend("landlock")) GTEST_SKIP() << "there is no Landlock here";
  EXPECT_THAT(run_command("echo in $TOOLCELL_SANDBOX", {no_user_namespaces}),
              AllOf(HasSubstr("in landlock"), HasSubstr("warning: commands run under Landlock")));
}

TEST_F(Platform, AShortageOfProcessesDoesNotSelectLandlock) {
  if (!has_backend("bubblewrap")) GTEST_SKIP() << "there is no bubblewrap here";
  for (const std::uint32_t error : std::initializer_list<std::uint32_t>{EAGAIN, ENOMEM, ENOSPC}) {
    const Lack shortage{SYS_clone, error, CLONE_NEWUSER, CLONE_NEWUSER};
    EXPECT_THAT(run_command("touch ran", {shortage}), HasSubstr("too short of something to set up the sandbox"));
  }
  EXPECT_FALSE(std::filesystem::exists(workspace.path() / "ran"));
}

TEST_F(Platform, WithNeitherBackEndTheErrorGivesTheCausesAndTheChoices) {
  EXPECT_THAT(run_command("true", {no_user_namespaces, no_landlock}),
              AllOf(HasSubstr("namespace"), HasSubstr("has no Landlock"), HasSubstr("danger-full-access"),
                    Not(HasSubstr("install bubblewrap"))));
}

TEST_F(Platform, ALandlockThatIsTooOldIsNamedAsTheCause) {
  // A seccomp filter cannot make a call return a number.
  const std::string with_version_2 = "exec strace -f -o /dev/null -e inject=landlock_create_ruleset:retval=2";
  if (run({"run", "-e", "text(1)"}, {}, with_version_2) != "1\n") GTEST_SKIP() << "this takes strace";
  EXPECT_THAT(run({"run", "-e", "await tools.exec_command({cmd: 'true'})"}, {no_user_namespaces}, with_version_2),
              AllOf(HasSubstr("namespace"), HasSubstr("this kernel has version 2, and version 3 (Linux 6.2) is needed"),
                    HasSubstr("danger-full-access"), Not(HasSubstr("install bubblewrap"))));
}

TEST_F(Platform, AsOnLambdaEverythingWorksButSandboxedCommands) {
  const std::vector<Lack> lambda{no_user_namespaces, no_landlock, {SYS_prctl, EPERM, ~0U, PR_SET_PDEATHSIG}};
  workspace.write("tools.json", R"([{"name": "answer", "command": ["echo", "answered"]}])");
  const std::string script = R"(
    await tools.apply_patch("*** Begin Patch\n*** Add File: new\n+patched\n*** End Patch");
    text(await tools.answer({}));
    await tools.exec_command({cmd: "touch ran"});)";
  EXPECT_THAT(run({"run", "--tools", "tools.json", "-e", script}, lambda),
              AllOf(HasSubstr("answered"), HasSubstr("no sandbox works here")));
  EXPECT_FALSE(std::filesystem::exists(workspace.path() / "ran"));
  EXPECT_EQ(run_command("cat new", lambda, "danger-full-access"), "patched\n\n");
}

TEST_F(Platform, DoctorFailsIfACommandCannotWriteInTheWorkspace) {
  if (!has_backend("auto")) GTEST_SKIP() << "there is no sandbox here";
  EXPECT_THAT(run({"doctor"}), HasSubstr("ok    sandbox"));
  EXPECT_TRUE(std::filesystem::is_empty(workspace.path()));
  // Root's commands are held to this too, since they have no capabilities.
  std::filesystem::permissions(workspace.path(), static_cast<std::filesystem::perms>(0555));
  EXPECT_THAT(run({"doctor"}), AllOf(HasSubstr("FAIL  sandbox"), HasSubstr("a command cannot write in the workspace"),
                                     HasSubstr("Permission denied")));
  EXPECT_THAT(run({"doctor", "--sandbox", "read-only"}), HasSubstr("ok    sandbox"));
}

TEST_F(Platform, WithoutLandlockARefusedUnixSocketIsExplained) {
  if (!has_backend("bubblewrap")) GTEST_SKIP() << "there is no bubblewrap here";
  EXPECT_THAT(run_command(TOOLCELL_TEST_PROBE " serve mine", {no_landlock}),
              HasSubstr("the sandbox refuses Unix sockets"));
}

TEST_F(Platform, TheMemoryCapHoldsWhereTheKernelIgnoresRlimitData) {
  EXPECT_THAT(run({"run", "--memory-mib", "32", "-e", fill_and_spin}, {no_rlimits}),
              HasSubstr("exceeded the limit of 32 MiB"));
}

TEST_F(Platform, WithTheProcOfAnOuterNamespaceMemoryIsMeasuredOrTheHarnessIsTold) {
  if (run({"run", "-e", "text(1)"}, {}, in_own_pid_namespace) != "1\n") GTEST_SKIP() << "there are no namespaces here";
  EXPECT_THAT(run({"run", "--memory-mib", "32", "-e", fill_and_spin}, {no_rlimits}, in_own_pid_namespace),
              AllOf(HasSubstr("exceeded the limit of 32 MiB"), Not(HasSubstr("warning"))));
  EXPECT_THAT(run({"run", "--memory-mib", "32", "--cpu-seconds", "0.2", "-e", "for (;;);"}, {no_pidfd_open},
                  in_own_pid_namespace),
              AllOf(HasSubstr("warning: a script's memory cannot be measured"), HasSubstr("CPU time")));
}

TEST_F(Platform, AMissingProcIsNamedAsTheCause) {
  const auto after = [](const char* command) {
    return concat("exec unshare --map-root-user --mount sh -c '", command, " && exec \"$@\"' sh");
  };
  if (run({"run", "-e", "text(1)"}, {}, after("mount -t tmpfs none /dev/shm")) != "1\n")
    GTEST_SKIP() << "there are no namespaces here";
  EXPECT_THAT(run({"run", "-e", "text(1)"}, {}, after("mount -t tmpfs none /proc")), HasSubstr("/proc is not mounted"));
}

TEST_F(Platform, AScriptThatCannotHaveItsTimersIsToldWhy) {
  const std::vector<std::string> script{"run", "-e", "text(6 * 7)"};
  EXPECT_THAT(run(script, {{SYS_timer_create, EAGAIN}}), AllOf(HasSubstr("`ulimit -i`"), Not(HasSubstr("no room"))));
  EXPECT_THAT(run(script, {{SYS_timer_create, ENOSYS}}), HasSubstr("timer_create fails"));
}

TEST_F(Platform, DeepRecursionThrowsOnASmallStack) {
  EXPECT_EQ(
      run({"run", "-e", "try { (function f() { f(); })(); } catch (e) { text(e.name); }"}, {}, "ulimit -s 512 && exec"),
      "RangeError\n");
}

TEST_F(Platform, ALackOfMemoryNamesTheUlimit) {
  const std::vector<std::string> fill{"run", "-e", "for (const kept = []; ; ) kept.push(new Uint8Array(1e7));"};
  EXPECT_THAT(run(fill, {}, "ulimit -d 100000 && exec"), HasSubstr("`ulimit -d 100000`"));
  EXPECT_THAT(run(fill, {}, "ulimit -v 500000 && exec"), HasSubstr("`ulimit -v 500000`"));
}

TEST_F(Platform, ATimeZoneMayBeInAnyCaseOrAnOffsetAndAnAbbreviationIsExplained) {
  const auto offset_in = [&](const std::string& zone) {
    return run({"run", "--time-zone", zone, "-e", "text(new Date(2024, 0).getTimezoneOffset())"});
  };
  EXPECT_EQ(offset_in("europe/paris"), "-60\n");
  EXPECT_EQ(offset_in("+05:30"), "-330\n");
  EXPECT_THAT(offset_in("BST"), AllOf(HasSubstr("-360"), HasSubstr("taken to mean Asia/Dhaka")));

  std::string script =
      "const at = (timeZone) => [0, 6].map((m) => new Date(2024, m).toLocaleString('en', {timeZone}));";
  for (const auto& [letters, zone] : cells::zone_abbreviations)
    script += concat("if (at('", letters, "').join() !== at('", zone, "').join()) text('", letters, "');");
  EXPECT_EQ(run({"run", "-e", script + "text('same')"}), "same\n");
}

}  // namespace
}  // namespace toolcell::testing
