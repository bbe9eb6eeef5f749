#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>

#include "fixture.hpp"

namespace toolcell::shell {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::MatchesRegex;
using ExecCommand = ShellTest;
using WriteStdin = ShellTest;
using Intents = ShellTest;

std::vector<std::string> keys_of(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

TEST_F(ExecCommand, ReturnsBothStreamsInOrderWithTheExitCode) {
  const Json result = exec("echo a; echo b >&2; echo c; exit 3");
  EXPECT_THAT(keys_of(result),
              ElementsAre("chunk_id", "wall_time_seconds", "exit_code", "original_token_count", "output"));
  EXPECT_THAT(result["chunk_id"].get<std::string>(), MatchesRegex("[0-9a-f]{6}"));
  EXPECT_EQ(result["exit_code"], 3);
  EXPECT_EQ(result["original_token_count"], 2);
  EXPECT_EQ(result["output"], "a\nb\nc\n");
}

TEST_F(ExecCommand, ADirectCallGetsTextWithinADefaultBudget) {
  const auto direct = [&](Json arguments) -> std::string {
    arguments.emplace("yield_time_ms", 30'000);
    return finish(begin(tool("exec_command"), arguments, true));
  };
  EXPECT_THAT(direct({{"cmd", "echo hi; exit 2"}}),
              MatchesRegex("Chunk ID: [0-9a-f]{6}\nWall time: [0-9]+\\.[0-9]{4} seconds\nProcess exited with code 2\n"
                           "Original token count: 1\nOutput:\nhi\n"));
  EXPECT_THAT(direct({{"cmd", "sleep 1000"}, {"yield_time_ms", 0}}), HasSubstr("\nProcess running with session ID "));
  EXPECT_THAT(direct({{"cmd", "printf %80000s"}, {"max_output_tokens", 50'000}}),
              HasSubstr("…10000 tokens truncated…"));
  EXPECT_EQ(output_of("printf %80000s").size(), 80'000);
}

TEST_F(ExecCommand, ASignalGives128PlusItsNumberWithOrWithoutATerminal) {
  for (const bool tty : {false, true}) EXPECT_EQ(exec({{"cmd", "kill -TERM $$"}, {"tty", tty}})["exit_code"], 143);
}

TEST_F(ExecCommand, RunsInTheWorkdirAndTakesNullsAndUnknownKeys) {
  workspace.write("sub/file", "");
  EXPECT_EQ(exec({{"cmd", "pwd"}, {"workdir", "sub"}})["output"], concat(workspace.path().native(), "/sub\n"));
  const Json lax{{"cmd", "pwd"}, {"workdir", ""}, {"shell", nullptr}, {"login", nullptr}, {"timeout_ms", 1}};
  EXPECT_EQ(exec(lax)["output"], concat(workspace.path().native(), "\n"));
  EXPECT_EQ(exec("")["exit_code"], 0);
  EXPECT_EQ(exec("no-such-program")["exit_code"], 127);
}

TEST_F(ExecCommand, RunsTheShellThatItNamesOrFails) {
  std::filesystem::permissions(workspace.write("bash", "#!/bin/sh\necho \"mine $*\""),
                               std::filesystem::perms::owner_all);
  EXPECT_EQ(exec({{"cmd", "ls"}, {"shell", "./bash"}})["output"], "mine -c ls\n");
  EXPECT_THAT(([&] { exec({{"cmd", "ls"}, {"shell", "/no/sh"}}); }),
              ThrowsMessage<ToolError>(HasSubstr("cannot run /no/sh: No such file or directory")));
}

TEST_F(ExecCommand, SaysWhatIsWrongWithItsArguments) {
  const std::vector<std::pair<Json, std::string>> cases{
      {"ls", "tool `exec_command` expects a JSON object for arguments"},
      {Json::object(), "missing field `cmd`"},
      {{{"cmd", 1}}, "`cmd` must be a string"},
      {{{"cmd", std::string("a\0b", 3)}}, "`cmd` cannot contain a NUL"},
      {{{"cmd", std::string(140'000, ' ')}}, "`cmd` is over the limit"},
      {{{"cmd", ""}, {"tty", nullptr}}, "`tty` cannot be null"},
      {{{"cmd", ""}, {"yield_time_ms", -1}}, "`yield_time_ms` must be a whole number"},
      {{{"cmd", ""}, {"yield_time_ms", 1.5}}, "`yield_time_ms` must be a whole number"},
      {{{"cmd", ""}, {"sandbox_permissions", "all"}}, "`sandbox_permissions` must be"},
      {{{"cmd", ""}, {"justification", "why"}}, "`justification` needs `sandbox_permissions`"},
      {{{"cmd", ""}, {"prefix_rule", {1}}}, "`prefix_rule` must be an array of strings"},
      {{{"cmd", ""}, {"login", true}}, "login shell is disabled by config"},
      {{{"cmd", ""}, {"workdir", "missing"}}, "/missing: No such file or directory"},
  };
  for (const auto& one : cases) {
    EXPECT_THAT([&] { call("exec_command", one.first); }, ThrowsMessage<ToolError>(HasSubstr(one.second)));
  }
}

TEST_F(ExecCommand, InheritsNoDescriptorsOrSignalSettings) {
  const Descriptor leaky(::fcntl(STDOUT_FILENO, F_DUPFD, 50));
  const auto before = std::signal(SIGPIPE, SIG_IGN);
  EXPECT_EQ(output_of("ls /proc/$$/fd; :"), "0\n1\n2\n");
  EXPECT_EQ(output_of("exec grep -E 'Sig(Blk|Ign)' /proc/self/status"),
            "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  std::signal(SIGPIPE, before);
}

TEST_F(ExecCommand, WorksInAHarnessThatIgnoresItsChildren) {
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(exec("exit 7")["exit_code"], 7);
  close();
  std::signal(SIGCHLD, before);
}

TEST_F(ExecCommand, AGibibyteOfOutputLeavesMemoryFlat) {
  const auto peak_kib = [] {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
  };
  exec("head -c 4M /dev/zero");
  const long before = peak_kib();
  Json chunk = call("exec_command", {{"cmd", "head -c 1G /dev/zero"}, {"max_output_tokens", 0}});
  std::size_t tokens = chunk["original_token_count"];
  while (chunk.contains("session_id")) {
    chunk = call("write_stdin", {{"session_id", chunk["session_id"]}, {"max_output_tokens", 0}});
    tokens += chunk["original_token_count"].get<std::size_t>();
  }
  EXPECT_EQ(tokens, 1U << 28U);
  EXPECT_LT(peak_kib() - before, 64 * 1024);
}

TEST_F(WriteStdin, DrivesAnInteractiveShellThroughATerminal) {
  const Json started = start("PS1= exec sh -i", true);
  EXPECT_THAT(keys_of(started),
              ElementsAre("chunk_id", "wall_time_seconds", "session_id", "original_token_count", "output"));
  std::string seen = type(started, "answer=$((6 * 7))\n")["output"];
  const Json last = to_end(type(started, "stty size </dev/tty; echo is $answer; exit 5\n"));
  seen += last["output"];
  EXPECT_THAT(seen, HasSubstr("answer=$((6 * 7))\r\n"));
  EXPECT_THAT(seen, HasSubstr("24 80\r\nis 42\r\n"));
  EXPECT_EQ(last["exit_code"], 5);
}

TEST_F(WriteStdin, CtrlDEndsATerminalsInput) {
  const Json last = to_end(type(start("wc -l", true), "a\nb\n\x04"));
  EXPECT_EQ(last["output"], "a\r\nb\r\n2\r\n");
}

TEST_F(WriteStdin, CtrlCInterruptsWithOrWithoutATerminal) {
  for (const bool tty : {false, true}) EXPECT_EQ(to_end(type(start("exec sleep 1000", tty), "\x03"))["exit_code"], 130);
}

TEST_F(WriteStdin, ACharacterSplitAcrossPollsArrivesWhole) {
  Json chunk = start(R"(stty -echo; printf 'a\342\202'; read line; printf '\254b')", true);
  // Erasing a character is input that the program never sees.
  while (chunk["output"].get<std::string>().empty()) chunk = type(chunk, "\x7f");
  EXPECT_EQ(chunk["output"], "a");
  EXPECT_EQ(to_end(type(chunk, "\n"))["output"], "€b");
}

TEST_F(WriteStdin, PipesRefuseInputAndLiveOn) {
  const Json started = start("sleep 1000");
  EXPECT_THAT([&] { type(started, "x"); }, ThrowsMessage<ToolError>(StartsWith("write_stdin failed: stdin is closed")));
  EXPECT_EQ(to_end(type(started, "\x03"))["exit_code"], 130);
}

/// Starts a script that goes on once its first call has returned, and waits until it has been reaped.
Json end_unobserved(ShellTest& test, const std::string& script, bool tty = false) {
  Json started = test.start("echo $PPID >pid; mv pid parent; until [ -e go ]; do sleep 0.01; done; " + script, tty);
  test.run_until_exists("parent");
  test.workspace.write("go", "");
  const std::string parent = concat("/proc/", std::stoi(test.workspace.read("parent")));
  test.run_until([&] { return !std::filesystem::exists(parent); });
  return started;
}

TEST_F(WriteStdin, ACommandThatEndedUnobservedAnswersOneMoreCall) {
  const Json started = end_unobserved(*this, "echo late; exit 4", true);
  const Json last = type(started, "ignored");
  EXPECT_EQ(last["output"], "late\r\n");
  EXPECT_EQ(last["exit_code"], 4);
  EXPECT_THAT([&] { type(started, ""); }, ThrowsMessage<ToolError>(concat("write_stdin failed: Unknown process id ",
                                                                          started["session_id"].get<int>())));
}

TEST_F(WriteStdin, CallsToOneSessionTakeTurns) {
  const Json id = start("exec sleep 1000")["session_id"];
  const auto poll = begin(tool("write_stdin"), {{"session_id", id}, {"yield_time_ms", 300'000}});
  const auto interrupt = begin(tool("write_stdin"), {{"session_id", id}, {"chars", "\x03"}});
  exec("true");
  EXPECT_FALSE(interrupt->done);
  poll->stop.request_stop();
  EXPECT_EQ(to_end(finish(interrupt))["exit_code"], 130);
}

TEST_F(WriteStdin, TheSixtyFifthSessionEvictsAFinishedOneOrElseTheLeastRecentlyUsed) {
  const Json oldest = start("exec sleep 1000");
  const Json finished = end_unobserved(*this, "true");
  std::vector<std::shared_ptr<Call>> calls(63);
  for (auto& one : calls) one = begin(tool("exec_command"), {{"cmd", "exec sleep 1000"}, {"yield_time_ms", 0}});
  for (const auto& one : calls) finish(one);
  EXPECT_THAT([&] { type(finished, ""); }, ThrowsMessage<ToolError>(HasSubstr("Unknown process id")));
  start("exec sleep 1000");
  EXPECT_THAT([&] { type(oldest, ""); }, ThrowsMessage<ToolError>(HasSubstr("Unknown process id")));
}

TEST_F(Intents, ShowTheScriptAndAnyOtherShell) {
  const auto intent = tool("exec_command").intent;
  EXPECT_THAT(intent({{"cmd", "ls"}}).commands, ElementsAre("ls"));
  EXPECT_THAT(intent({{"cmd", "ls"}, {"shell", "sh"}}).commands, ElementsAre("ls"));
  EXPECT_THAT(intent({{"cmd", "ls"}, {"shell", "./sh"}}).commands, ElementsAre("'./sh'", "ls"));
  EXPECT_THAT(intent({{"cmd", "ls"}, {"shell", "ls ';"}}).commands, ElementsAre(R"('ls '\'';')", "ls"));
  EXPECT_THAT(tool("shell").intent({{"commands", {"a", "b"}}}).commands, ElementsAre("a", "b"));
}

TEST_F(Intents, GiveTheClampedWait) {
  EXPECT_EQ(tool("exec_command").intent({{"cmd", ""}}).answers_within, 10s);
  EXPECT_EQ(tool("exec_command").intent({{"cmd", ""}, {"yield_time_ms", 1e30}}).answers_within, 30s);
  EXPECT_EQ(tool("write_stdin").intent({{"session_id", 1}, {"yield_time_ms", 1}}).answers_within, 5s);
  EXPECT_EQ(tool("write_stdin").intent({{"session_id", 1}, {"chars", "x"}}).answers_within, 250ms);
  EXPECT_EQ(tool("shell").intent({{"commands", {"a", "b"}}}).answers_within, 120s);
}

TEST_F(Intents, EscalationAndInputToAnEscalatedTerminalLeaveTheSandbox) {
  options.sandbox.mode = SandboxMode::read_only;
  const Json arguments{{"cmd", "cat"},           {"tty", true},
                       {"yield_time_ms", 0},     {"justification", "?"},
                       {"prefix_rule", {"cat"}}, {"sandbox_permissions", "require_escalated"}};
  const Intent asked = tool("exec_command").intent(arguments);
  EXPECT_TRUE(asked.leaves_sandbox);
  EXPECT_EQ(asked.justification, "?");
  EXPECT_THAT(asked.prefix_rule, ElementsAre("cat"));

  const Json id = call("exec_command", arguments)["session_id"];
  const Intent typing = tool("write_stdin").intent({{"session_id", id}, {"chars", "hi\n"}});
  EXPECT_TRUE(typing.leaves_sandbox);
  EXPECT_THAT(typing.justification, HasSubstr(R"("hi\n" into "cat")"));
  EXPECT_FALSE(tool("write_stdin").intent({{"session_id", id}}).leaves_sandbox);
}

TEST_F(ShellTest, ALineTooLongForATerminalIsRefusedWholeAndArrivesInParts) {
  const Json started = start("head -n 1 | wc -c >count", true);
  const std::string part(3000, 'x');
  type(started, part);
  EXPECT_THAT([&] { type(started, part + "\n"); }, ThrowsMessage<ToolError>(HasSubstr("at most 4095 bytes")));
  to_end(type(started, concat('\x04', part, '\x04', part, '\n')));
  EXPECT_EQ(workspace.read("count"), "9001\n");
}

}  // namespace
}  // namespace toolcell::shell
