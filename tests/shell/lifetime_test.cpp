#include <sys/wait.h>

#include <csignal>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>

#include "fixture.hpp"
#include "process/turns.hpp"
#include "shell/command_tool.hpp"

namespace toolcell::shell {
namespace {

/// Leaves a job, and a daemon that has forked twice, has its own session and ignores signals. All hold the lifeline.
const std::string leave_descendants = R"sh(
  exec 9>lifeline
  nohup sleep 1000 >/dev/null 2>&1 &
  (setsid sh -c 'trap "" HUP TERM INT; sleep 1000 & : >daemon; wait' &)
  until [ -e daemon ]; do sleep 0.01; done
)sh";

class Lifetime : public ShellTest {
 public:
  void run_until_all_are_gone() {
    run_until([&] { return !lifeline.held(); });
  }

  Lifeline lifeline{workspace.path() / "lifeline"};
};

TEST_F(Lifetime, ACommandWaitsForItsTurnAndNeverBeginsIfItIsCancelledMeanwhile) {
  const std::vector<std::pair<Tool, Json>> calls = {{tool("exec_command"), {{"cmd", "true"}}},
                                                    {tool("shell"), {{"commands", {"true"}}}},
                                                    {command_tool({.name = "mine"}, {{"true"}}), Json::object()}};
  for (const auto& [tool, arguments] : calls) {
    SCOPED_TRACE(tool.spec.name);
    std::shared_ptr<Call> call;
    const auto cancel_in_an_earlier_turn = [&]() -> Awaitable<> {
      co_await process::wait_for_turn_to_start("other", call->stop.get_token());
      call->stop.request_stop();
    };
    boost::asio::co_spawn(io, cancel_in_an_earlier_turn, boost::asio::detached);
    call = begin(tool, arguments);
    run_until([&] {
      EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1) << "it has started a process";
      return call->done;
    });
    EXPECT_TRUE(call->error);
  }
}

TEST_F(Lifetime, JobsEndWithTheirCommand) {
  EXPECT_EQ(output_of("exec 9>lifeline; nohup sleep 1000 >/dev/null 2>&1 & echo done"), "done\n");
  run_until_all_are_gone();
}

TEST_F(Lifetime, AnUnconfinedDaemonLastsUntilTheSessionCloses) {
  EXPECT_EQ(exec(leave_descendants)["exit_code"], 0);
  EXPECT_TRUE(lifeline.held());
  close();
  EXPECT_FALSE(lifeline.held());
}

TEST_F(Lifetime, ClosingEndsARunningCallAndRefusesTheNext) {
  const Tool kept = tool("shell");
  const auto running = begin(kept, {{"commands", {leave_descendants + "sleep 1000"}}});
  run_until_exists("daemon");
  close();
  EXPECT_FALSE(lifeline.held());
  EXPECT_EQ(finish(running)["output"][0]["outcome"]["exit_code"], 137);
  EXPECT_THAT(([&] { finish(begin(kept, {{"commands", {"true"}}})); }),
              ThrowsMessage<ToolError>(HasSubstr("the session is closed")));
}

TEST_F(Lifetime, ClosingReapsEveryChildAndWakesAStoppedOne) {
  type(start("read line; kill -STOP $PPID; exec 9>lifeline; : >ready; sleep 1000", true), "\n");
  run_until_exists("ready");
  close();
  EXPECT_FALSE(lifeline.held());
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Lifetime, TheDestructorKillsEvenWhileTheToolsAreHeld) {
  const Tool kept = tool("exec_command");
  start(leave_descendants + "sleep 1000");
  run_until_exists("daemon");
  opened.reset();
  run_until_all_are_gone();
}

TEST_F(Lifetime, KillingTheHarnessLeavesNoDescendant) {
  const pid_t harness = ::fork();
  if (harness == 0) {
    io.notify_fork(boost::asio::io_context::fork_child);
    start(leave_descendants + "sleep 1000");
    run_until([] { return false; });
  }
  run_until_exists("daemon");
  EXPECT_TRUE(lifeline.held());
  ::kill(harness, SIGKILL);
  ::waitpid(harness, nullptr, 0);
  run_until_all_are_gone();
}

TEST_F(Lifetime, ACommandOutlivesTheThreadThatStartedIt) {
  Json started;
  std::jthread([&] { started = start("read line; echo got $line", true); }).join();
  EXPECT_THAT(to_end(type(started, "it\n"))["output"].get<std::string>(), HasSubstr("got it"));
}

class Cancelling : public Lifetime, public ::testing::WithParamInterface<bool> {
 public:
  void cancel_and_finish(const std::shared_ptr<Call>& call) {
    if (GetParam()) {
      call->cancel.emit(boost::asio::cancellation_type::terminal);
    } else {
      call->stop.request_stop();
    }
    EXPECT_THROW(finish(call), boost::system::system_error);
  }
};

TEST_P(Cancelling, KillsACommandThatHasNoSessionId) {
  const auto call = begin(tool("exec_command"), {{"cmd", leave_descendants + "sleep 1000"}, {"yield_time_ms", 30'000}});
  run_until_exists("daemon");
  cancel_and_finish(call);
  run_until_all_are_gone();
}

TEST_P(Cancelling, APollKeepsTheCommandAndItsOutput) {
  const Json started = start("read line; echo kept; : >printed; read line", true);
  const auto poll =
      begin(tool("write_stdin"), {{"session_id", started["session_id"]}, {"chars", "\n"}, {"yield_time_ms", 30'000}});
  run_until_exists("printed");
  cancel_and_finish(poll);
  EXPECT_EQ(to_end(type(started, "\n"))["output"], "\r\nkept\r\n\r\n");
}

INSTANTIATE_TEST_SUITE_P(, Cancelling, ::testing::Bool(),
                         [](const auto& through) { return through.param ? "ThroughAsio" : "ThroughTheStopToken"; });

}  // namespace
}  // namespace toolcell::shell
