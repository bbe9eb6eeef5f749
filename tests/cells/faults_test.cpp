#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <future>
#include <random>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/helper_check.hpp"
#include "cells/death_report.hpp"
#include "fixture.hpp"
#include "protocol/frames.hpp"
#include "support/processes.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const fs::path rogue_folder = TOOLCELL_BINARY_DIR "/tests/rogue";

pid_t template_pid() { return children_of(::getpid()).back(); }

void kill_and_wait(const std::vector<pid_t>& pids, int signal = SIGKILL) {
  for (const pid_t pid : pids) ::kill(pid, signal);
  wait_until([&] { return std::ranges::none_of(pids, is_running); });
}

/// Without spares, the template's children are the cells.
class Fault : public CellTest {
 protected:
  Fault() : CellTest({.spares = 0}) {}
};

TEST_F(Fault, AKilledCellFailsAloneWithItsSignalOutputAndCalls) {
  RawSession session = runtime.open_session();
  session.exec(request("yield_control(); text('early'); await tools.hold()"));
  const ToolCall cut_off = held_call(1);
  const std::vector<pid_t> victim = children_of(template_pid());
  const std::string other = park(session);
  kill_and_wait(victim);

  const Observation seen = session.wait("1", {.yield_time = forever});
  EXPECT_EQ(seen.cause, Cause::crashed);
  EXPECT_THAT(seen.error, HasSubstr("signal 9"));
  EXPECT_EQ(seen.text(), "early");
  EXPECT_THAT(seen.notes_text(), HasSubstr("#1 hold cancelled"));
  EXPECT_TRUE(cut_off.stop.stop_requested());
  runtime.resume(held_call(2).call_id, json("1"));
  EXPECT_EQ(session.wait(other, {.yield_time = forever}).text(), "1");
}

TEST_F(Fault, ACrashIsNotMistakenForALimit) {
  RawSession session = runtime.open_session();
  const std::string cell = park(session);
  kill_and_wait(children_of(template_pid()), SIGSEGV);
  const Observation seen = session.wait(cell, {.yield_time = forever});
  EXPECT_EQ(seen.cause, Cause::crashed);
  EXPECT_THAT(seen.error, HasSubstr("signal 11"));
}

TEST_F(Fault, CellsOutliveTheirTemplateAndCanStillBeStopped) {
  RawSession session = runtime.open_session();
  const std::string spinning = session.exec(request("yield_control(); for (;;);")).cell_id;
  const pid_t spinner = children_of(template_pid()).at(0);
  const std::string parked = park(session);
  kill_and_wait({template_pid()});

  EXPECT_EQ(session.exec(request("text('next')")).text(), "next");
  runtime.resume(held_call().call_id, json("1"));
  EXPECT_EQ(session.wait(parked, {.yield_time = forever}).text(), "1");
  EXPECT_EQ(session.terminate(spinning).status, Status::terminated);
  wait_until([&] { return !is_running(spinner); });
}

TEST_F(Fault, ACellThatOutlivesItsTemplateStillReportsRunningOutOfMemory) {
  RawSession session = runtime.open_session({.limits = {.memory_bytes = 16 * mebibyte}});
  session.exec(request("yield_control(); await tools.hold(); for (const kept = []; ; ) kept.push({});"));
  kill_and_wait({template_pid()});
  runtime.resume(held_call().call_id, json("0"));
  EXPECT_EQ(session.wait("1", {.yield_time = forever}).cause, Cause::memory);
}

TEST_F(Fault, RunningOutOfDescriptorsIsARefusalThatPasses) {
  RawSession session = runtime.open_session();
  park(session);
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit none{3, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
  const Observation refused = session.exec(request("1"));
  ::setrlimit(RLIMIT_NOFILE, &before);

  EXPECT_EQ(refused.status, Status::refused);
  EXPECT_EQ(refused.cause, Cause::limit);
  EXPECT_THAT(refused.error, AllOf(HasSubstr("Too many open files"), HasSubstr("This session has: 1")));
  EXPECT_EQ(session.exec(request("text(1)")).text(), "1");
}

TEST(FaultOfProcesses, RunningOutOfThemIsAClearFailure) {
  const auto without_processes = [] {
    const Runtime runtime({.spares = 0});
    const rlimit none{0, 0};
    ::prlimit(template_pid(), RLIMIT_NPROC, &none, nullptr);
    return runtime.open_session().exec({.source = "1"});
  };
  const protocol::Finished explained = cells::explain_death(protocol::ForkFailed{1, EAGAIN}, {}, {});
  EXPECT_EQ(explained.cause, Cause::limit);
  EXPECT_THAT(explained.error, HasSubstr("no room for another script's process"));
  EXPECT_TRUE(cells::is_fork_failure(explained.cause, explained.error));
  EXPECT_TRUE(cells::is_fork_failure(Cause::limit,
                                     cells::explain_death(protocol::ForkFailed{1, EAGAIN, "timer"}, {}, {}).error));
  EXPECT_FALSE(cells::is_fork_failure(Cause::script, explained.error));
  // The limit does not bind root.
  if (::geteuid() != 0) {
    EXPECT_EQ(without_processes().error, explained.error);
  }
}

TEST(FaultOfTheTemplate, ItsReplacementIsAnnouncedOnlyOnceItHasStarted) {
  std::vector<std::string> reports;
  const auto report = [&](const Diagnostic& fault) { reports.push_back(fault.message); };
  RawSession session = Runtime({.spares = 0, .on_diagnostic = report}).open_session();
  kill_and_wait({template_pid()});

  const auto usual_check = helper_check.exchange([] { throw HelperChanged("the worker has changed"); });
  for (int attempt = 0; attempt < 3; ++attempt)
    EXPECT_THAT(session.exec({.source = "1"}).error, HasSubstr("the worker has changed"));
  helper_check = usual_check;

  EXPECT_EQ(session.exec({.source = "text(1)"}).text(), "1");
  EXPECT_THAT(reports, ElementsAre(EndsWith("; another cannot be started: the worker has changed"),
                                   EndsWith("; starting another")));
}

class FaultWithSpares : public CellTest {};

TEST_F(FaultWithSpares, DeadSparesAreReplacedUnnoticed) {
  RawSession session = runtime.open_session();
  for (const bool template_too : {false, true}) {
    wait_until([] { return std::ranges::count_if(children_of(template_pid()), is_running) == 2; });
    kill_and_wait(template_too ? descendants_of(::getpid()) : children_of(template_pid()));
    EXPECT_EQ(session.exec(request("text(1)")).text(), "1");
  }
}

TEST_F(FaultWithSpares, AKillAtAnyStepFailsAtMostTheCellThatWasRunning) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): repeatable
  RawSession session = runtime.open_session();
  for (int round = 0; round < 60; ++round) {
    const std::string cell = session
                                 .exec(request("for (let i = 0; i < 20; i++) await tools.echo(i); text('done')",
                                               {.yield_time = std::chrono::milliseconds(0)}))
                                 .cell_id;
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
    const std::vector<pid_t> workers = descendants_of(::getpid());
    // There are none if the template was killed last, and the cells so far were its spares.
    if (!workers.empty()) kill_and_wait({workers.at(random() % workers.size())});

    const Observation seen = session.wait(cell, {.yield_time = forever});
    ASSERT_TRUE(seen.cause == Cause::crashed || seen.text() == "done") << seen.error;
    ASSERT_EQ(session.exec(request("text(1)")).text(), "1");
  }
}

TEST_F(FaultWithSpares, TheTemplateIsReplacedInTimeWithoutLosingACell) {
  RawSession session = runtime.open_session();
  const pid_t first = template_pid();
  const std::string parked = park(session);
  for (int cell = 0; cell < 2010; ++cell)
    ASSERT_EQ(session.exec({.source = "text(1)", .observe = {forever}}).text(), "1");
  EXPECT_EQ(children_of(::getpid()).size(), 2);
  runtime.resume(held_call().call_id, json("1"));
  EXPECT_EQ(session.wait(parked, {.yield_time = forever}).text(), "1");
  wait_until([&] { return !is_running(first); });
}

TEST(Shutdown, LeavesNoProcess) {
  std::vector<pid_t> workers;
  {
    RawSession session = Runtime().open_session();
    session.exec({.source = "yield_control(); for (;;);"});
    workers = descendants_of(::getpid());
  }
  EXPECT_GE(workers.size(), 2);
  EXPECT_TRUE(std::ranges::none_of(workers, is_running));
}

TEST(Shutdown, KillingTheHarnessLeavesNoProcess) {
  const pid_t harness = check(::fork(), "fork");
  if (harness == 0) {
    RawSession session = Runtime().open_session();
    session.exec({.source = "yield_control(); for (;;);"});
    ::raise(SIGSTOP);
    ::_exit(0);
  }
  ::waitpid(harness, nullptr, WUNTRACED);
  const std::vector<pid_t> workers = descendants_of(harness);
  ::kill(harness, SIGKILL);
  ::waitpid(harness, nullptr, 0);
  EXPECT_GE(workers.size(), 2);
  wait_until([&] { return std::ranges::none_of(workers, is_running); });
}

void expect_start_up_error(const std::string& worker_script, const auto& message) {
  const ScratchFolder folder;
  fs::permissions(folder.write("toolcell-worker", "#!/bin/sh\n" + worker_script), fs::perms::owner_all);
  const auto explanation = AllOf(HasSubstr(folder.path().native()), message);
  EXPECT_THAT([&] { Runtime({.helper_dir = folder.path()}); }, ThrowsMessage<std::runtime_error>(explanation));

  std::promise<std::string> told;
  const Runtime not_waited_for(
      {.helper_dir = folder.path(), .on_start_failure = [&](const std::string& why) { told.set_value(why); }});
  EXPECT_THAT(told.get_future().get(), explanation);
}

TEST(StartUp, AScriptThatComesBeforeTheWorkerIsReadyWaitsForIt) {
  const ScratchFolder folder;
  const fs::path gate = folder.path() / "gate";
  check(::mkfifo(gate.c_str(), 0600), "mkfifo");
  const std::string script =
      concat("#!/bin/sh\nread -r _ <'", gate.native(), "'\nexec '" TOOLCELL_BINARY_DIR "/bin/toolcell-worker'");
  fs::permissions(folder.write("toolcell-worker", script), fs::perms::owner_all);
  const auto fail = [](const std::string& why) { ADD_FAILURE() << why; };
  RawSession session = Runtime({.helper_dir = folder.path(), .on_start_failure = fail}).open_session();

  const Observation early =
      session.exec({.source = "text(1)", .observe = {.yield_time = std::chrono::milliseconds(0)}});
  ASSERT_EQ(early.status, Status::yielded);
  std::ofstream(gate) << "go\n";
  EXPECT_EQ(session.wait(early.cell_id, {.yield_time = forever}).status, Status::completed);
}

TEST(StartUp, AWorkerOfAnotherVersionIsNamedWithBothVersions) {
  expect_start_up_error(concat("exec '", rogue_folder.native(), "/toolcell-worker' 0.0.1/0"),
                        AllOf(HasSubstr("0.0.1/0"), HasSubstr(protocol::version)));
}

TEST(StartUp, AWorkerThatCannotRunSaysWhy) {
  expect_start_up_error("echo 'libnode is missing' >&2; exit 127",
                        HasSubstr("exited with code 127: libnode is missing"));
  expect_start_up_error("ulimit -v 200000; exec '" TOOLCELL_BINARY_DIR "/bin/toolcell-worker'",
                        ::testing::ContainsRegex("emory|OOM"));
}

class RogueCell : public CellTest {
 protected:
  RogueCell() : CellTest({.helper_dir = rogue_folder}) {}

  static std::string frames(const std::vector<protocol::Event>& events) {
    std::string bytes;
    for (const protocol::Event& event : events) protocol::append_frame(bytes, event);
    return bytes;
  }
};

TEST_F(RogueCell, EndsAloneWhateverItSends) {
  using protocol::Call;
  const std::vector<std::pair<std::string, std::string>> offences = {
      {std::string("\1\0\0\0\x63", 5), "unknown kind"},
      {std::string("\3\0\0\0\0\0\0", 7), "ends too early"},
      {"\xff\xff\xff\x7f", "a frame of 2147483647 bytes"},
      {frames({Call{1, "secret", "{}"}}), "a tool that it was not given"},
      {frames({Call{2, "hold", "{}"}}), "out of sequence"},
      {frames({Call{1, "echo", "{}"}, Call{1, "echo", "{}"}}), "out of sequence"},
      {frames({Call{1, "hold", std::string(200, '[')}}), "over its limits"},
      {frames({Call{1, "hold", "\"\xff\""}}), "malformed"},
      {frames({Call{1, "echo", "1"}, Call{2, "echo", "1"}, Call{3, "echo", "1"}}), "more calls"},
      {frames({protocol::SetTimer{1, 1'000'000}, protocol::SetTimer{2, 1'000'000}}), "more timers"},
  };
  RawSession session = runtime.open_session({.limits = {.calls = 2, .timers = 1}});
  const std::string innocent = session.exec(request(frames({Call{1, "hold", "{}"}, protocol::Yield{}}))).cell_id;
  for (const auto& [bytes, complaint] : offences) {
    const Observation seen = session.exec(request(frames({protocol::Output{.content = "early\xff"}}) + bytes));
    EXPECT_EQ(seen.cause, Cause::crashed);
    EXPECT_THAT(seen.error, HasSubstr(complaint));
    EXPECT_EQ(seen.text(), "early\uFFFD");
  }
  EXPECT_FALSE(held_call().stop.stop_requested());
  EXPECT_EQ(session.terminate(innocent).status, Status::terminated);
}

TEST_F(RogueCell, CannotForgeOtherKeysInAnExportedStore) {
  RawSession session = runtime.open_session();
  session.exec(
      request(frames({protocol::Question{protocol::Topic::store, "a", R"(1,"forged":2)"}, protocol::Finished{}})));
  EXPECT_THAT(session.export_store().text(), ::testing::Not(HasSubstr(R"("forged")")));
}

}  // namespace
}  // namespace toolcell::testing
