#include <sys/wait.h>

#include <set>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "base/concat.hpp"
#include "fixture.hpp"

namespace toolcell::testing {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Cells : public CellTest {};

TEST_F(Cells, CallsOverlapAndMayBeAnsweredInAnyOrder) {
  RawSession session = runtime.open_session();
  session.exec(
      request("yield_control(); text(await Promise.allSettled([1, 2, 3].map((n) => tools.hold(n).then((v) => (text(v), "
              "v)))))"));
  runtime.resume(held_call(3).call_id, json("30"));
  runtime.resume(held_call(2).call_id, ToolError("no"));
  runtime.resume(held_call(1).call_id, json("10"));
  EXPECT_EQ(
      session.wait("1", {.yield_time = forever}).text(),
      "30\n10\n"
      R"([{"status":"fulfilled","value":10},{"status":"rejected","reason":"no"},{"status":"fulfilled","value":30}])");
}

TEST_F(Cells, AnUnknownOrRepeatedCallIdIsAnErrorThatHarmsNoCell) {
  RawSession session = runtime.open_session();
  const std::string cell = park(session);
  const std::string call_id = held_call().call_id;
  for (const std::string& wrong : {std::string("nonsense"), call_id + "000", std::string()}) {
    EXPECT_EQ(runtime.resume(wrong, json("0")).message(), "no call has this call_id");
  }
  EXPECT_FALSE(runtime.resume(call_id, json("1")));
  EXPECT_EQ(runtime.resume(call_id, json("2")), CallIdError::ended);
  EXPECT_EQ(session.wait(cell, {.yield_time = forever}).text(), "1");
}

TEST_F(Cells, AFailedCallNamesItsToolAndId) {
  RawSession session = runtime.open_session();
  session.exec(
      request("yield_control(); await tools.hold().catch((e) => { text([e.tool, e.callId, e.code]); throw e; })"));
  const std::string call_id = held_call().call_id;
  runtime.resume(call_id, ToolError("full", "disk"));
  const Observation seen = session.wait("1", {.yield_time = forever});
  EXPECT_EQ(seen.text(), concat(R"(["hold",")", call_id, R"(","disk"])"));
  EXPECT_EQ(seen.cause, Cause::tool);
  EXPECT_EQ(seen.error, "full");
}

TEST_F(Cells, AResultThatIsNotJsonFailsItsCallAlone) {
  RawSession session = runtime.open_session();
  session.exec(request("yield_control(); text(await tools.hold().catch((e) => e.code))"));
  runtime.resume(held_call().call_id, json("{oops"));
  EXPECT_EQ(session.wait("1", {.yield_time = forever}).text(), "invalid_result");
}

TEST_F(Cells, ACallReachesTheHostEvenIfTheScriptEndsAtOnce) {
  EXPECT_EQ(run("tools.hold({ id: 1 })").status, Status::completed);
  EXPECT_EQ(held_call().arguments.text(), R"({"id":1})");
  EXPECT_TRUE(held_call().stop.stop_requested());
}

TEST_F(Cells, TerminatingCancelsTheCallAndALateAnswerIsHarmless) {
  RawSession session = runtime.open_session();
  const std::string cell = park(session);
  const ToolCall call = held_call();
  const Observation seen = session.terminate(cell);
  EXPECT_EQ(seen.cause, Cause::terminated);
  EXPECT_THAT(seen.notes_text(), HasSubstr("outcome is unknown"));
  EXPECT_TRUE(call.stop.stop_requested());
  EXPECT_EQ(runtime.resume(call.call_id, json("1")), CallIdError::ended);
}

TEST_F(Cells, WaitingAgainSaysHowTheCellEndedOrWhichCellsAreLive) {
  RawSession session = runtime.open_session();
  session.exec(request("throw 'boom'"));
  park(session);
  EXPECT_THAT(session.wait("1").notes_text(), HasSubstr("has already ended (failed: boom)"));
  EXPECT_THAT(session.wait("9").notes_text(), HasSubstr("Live cells: 2"));
  EXPECT_EQ(session.wait("02").cause, Cause::unknown_cell);
}

TEST_F(Cells, HooksComeInOrderAndTakeTheOutput) {
  std::vector<std::string> log;
  CellRequest watched = request("text('a'); notify('n'); tools.hold()");
  watched.hooks = {
      .on_start = [&](const std::string& id) { log.push_back("start " + id); },
      .on_call = [&](const ToolCall& call) { log.push_back("call " + call.name); },
      .on_cancel = [&](const std::string&) { log.emplace_back("cancel"); },
      .on_output = [&](const std::string&, const OutputItem& item) { log.push_back("text " + item.content); },
      .on_notification = [&](const std::string&,
                             const std::string& text) { return log.push_back("notify " + text), true; },
      .on_end = [&](const CellEnd& end) { log.push_back(concat("end ", end.usage.calls)); },
      .on_close = [&](const std::string&) { log.emplace_back("close"); }};
  EXPECT_TRUE(runtime.open_session().exec(watched).items.empty());
  EXPECT_THAT(log, ElementsAre("start 1", "text a", "notify n", "call hold", "cancel", "end 1", "close"));
}

TEST_F(Cells, CancellingAnObservationLeavesTheCellAndItsOutput) {
  RawSession session = runtime.open_session();
  asio::io_context loop;
  asio::cancellation_signal cancel;
  boost::system::error_code outcome;
  session.async_exec(
      request("text('early'); await tools.hold(); text('late')"),
      asio::bind_executor(
          loop, asio::bind_cancellation_slot(cancel.slot(), [&](auto error, const Observation&) { outcome = error; })));
  const ToolCall call = held_call();
  cancel.emit(asio::cancellation_type::terminal);
  loop.run();
  EXPECT_EQ(outcome, asio::error::operation_aborted);
  runtime.resume(call.call_id, json("0"));
  EXPECT_EQ(session.wait("1", {.yield_time = forever}).text(), "early\nlate");
}

TEST_F(Cells, ACallThatWaitsForAPersonHoldsTheYield) {
  RawSession session = runtime.open_session();
  const std::string cell = park(session);
  runtime.set_waiting_for_person(held_call().call_id, true);
  std::future<Observation> seen = wait_in_background(session, cell, {.yield_time = 1ms});
  EXPECT_EQ(seen.wait_for(50ms), std::future_status::timeout);
  runtime.set_waiting_for_person(held_call().call_id, false);
  EXPECT_EQ(seen.get().status, Status::yielded);
}

TEST_F(Cells, ACallWithItsOwnDeadlineHoldsTheYieldIfPacingSaysSo) {
  RawSession session = runtime.open_session({.pacing = {.hold_yield_for_deadline = true}});
  const std::string cell = park(session);
  runtime.set_deadline(held_call().call_id, 1h);
  std::future<Observation> seen = wait_in_background(session, cell, {.yield_time = 1ms});
  EXPECT_EQ(seen.wait_for(50ms), std::future_status::timeout);
  session.yield_now(cell);
  EXPECT_EQ(seen.get().status, Status::yielded);
}

TEST_F(Cells, AShortWaitIsLengthenedYetEndsWithTheCell) {
  RawSession session = runtime.open_session({.pacing = {.min_wait = 1h}});
  std::future<Observation> seen = wait_in_background(session, park(session), {.yield_time = 0ms});
  runtime.resume(held_call().call_id, json("1"));
  EXPECT_EQ(seen.get().status, Status::completed);
}

TEST_F(Cells, TheHostsCeilingOnTheBudgetWins) {
  RawSession session = runtime.open_session({.pacing = {.max_output_tokens = 2}});
  EXPECT_THAT(session.exec(request("text('0123456789')", {forever, 1'000'000})).text(),
              HasSubstr("0123…1 tokens truncated…6789"));
}

TEST_F(Cells, InterruptEndsTheCellsButNotTheSession) {
  RawSession session = runtime.open_session();
  const std::string cell = session.exec(request("yield_control(); for (;;);")).cell_id;
  EXPECT_EQ(session.exec(request("text(1)")).text(), "1");
  session.interrupt();
  EXPECT_EQ(session.wait(cell).status, Status::terminated);
  EXPECT_EQ(session.exec(request("text(2)")).text(), "2");
}

TEST_F(Cells, ClosingAnswersTheObserverAndRefusesWhatFollows) {
  RawSession session = runtime.open_session();
  std::future<Observation> seen = wait_in_background(session, park(session));
  session.close();
  EXPECT_EQ(seen.get().status, Status::terminated);
  EXPECT_EQ(session.exec(request("1")).cause, Cause::session_closed);
}

TEST_F(Cells, AStoreMovesToAnotherSessionOnlyByExport) {
  RawSession first = runtime.open_session();
  RawSession second = runtime.open_session();
  first.exec(request(R"(store('a"b', { z: 1, a: [2] }))"));
  EXPECT_EQ(second.exec(request(R"(text(load('a"b')))")).text(), "undefined");
  EXPECT_THROW(second.import_store(json("[1]")), std::invalid_argument);
  second.import_store(first.export_store());
  EXPECT_EQ(second.exec(request(R"(text(load('a"b')))")).text(), R"({"z":1,"a":[2]})");
}

TEST_F(Cells, ConcurrentCellsMergeOnlyTheKeysThatTheyWrote) {
  RawSession session = runtime.open_session();
  session.exec(request("store('both', 'slow'); store('slow', 1); yield_control(); await tools.hold()"));
  session.exec(request("store('both', 'quick'); store('quick', 1)"));
  runtime.resume(held_call().call_id, json("0"));
  session.wait("1", {.yield_time = forever});
  EXPECT_EQ(session.export_store().text(), R"({"both":"slow","quick":1,"slow":1})");
}

TEST_F(Cells, TimeZoneAndLocaleAreTheSessions) {
  const std::string source = "text(new Date(0).getHours()); text((1234.5).toLocaleString())";
  EXPECT_EQ(runtime.open_session({.time_zone = "Asia/Tokyo", .locale = "de-DE"}).exec(request(source)).text(),
            "9\n1.234,5");
  EXPECT_EQ(run(source).text(), "0\n1,234.5");
  const Observation unknown = runtime.open_session({.time_zone = "Mars/Olympus"}).exec(request(source));
  EXPECT_EQ(unknown.cause, Cause::bad_request);
  EXPECT_THAT(unknown.error, HasSubstr("Mars/Olympus"));
}

TEST_F(Cells, ToolsWorkWhateverTheScriptDoesToPrototypes) {
  EXPECT_EQ(run("Object.prototype.get = () => {}; text(await tools.echo(1))").text(), "1");
  EXPECT_EQ(run("Array.prototype[Symbol.iterator] = null; text(Object.keys(tools).length)").text(), "2");
}

TEST_F(Cells, NothingThatOneCellDoesIsVisibleToTheNext) {
  RawSession session = runtime.open_session();
  std::set<std::string> numbers;
  for (int cell = 0; cell < 20; ++cell) {
    const Observation seen = session.exec(request(R"(
      text([globalThis.mark, ({}).mark, RegExp.$1, tools.mark, ALL_TOOLS.length, setTimeout(() => {})]);
      globalThis.mark = Object.prototype.mark = tools.mark = /(seen)/.test("seen");
      ALL_TOOLS.pop();
      text(Math.random());)"));
    ASSERT_EQ(seen.items.at(0).content, R"([null,null,"",null,2,1])");
    numbers.insert(seen.items.at(1).content);
  }
  EXPECT_EQ(numbers.size(), 20);
}

TEST_F(Cells, BlockingOnTheRuntimesOwnThreadIsRefusedRatherThanDeadlocked) {
  RawSession session = runtime.open_session();
  std::packaged_task<void()> nested([&] { session.exec(request("1")); });
  asio::post(runtime.get_executor(), [&] { nested(); });
  EXPECT_THROW(nested.get_future().get(), std::logic_error);
}

TEST_F(Cells, AForkOfTheHarnessGetsAnErrorAndLeavesTheParentsRuntimeAlone) {
  RawSession session = runtime.open_session();
  session.cells();
  const pid_t child = ::fork();
  if (child == 0) {
    try {
      session.exec({.source = "1"});
    } catch (const std::logic_error&) {
      ::_exit(7);
    }
    ::_exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 7);
  EXPECT_EQ(session.exec(request("text(1)")).text(), "1");
}

TEST(OwnExecutor, RunsOutOfWorkOnceTheRuntimeIsGone) {
  asio::io_context loop;
  std::string printed;
  auto session = std::make_unique<RawSession>(Runtime({.executor = loop.get_executor()}).open_session());
  session->async_exec({.source = "text(6 * 7)"}, [&](auto, const Observation& seen) {
    printed = seen.text();
    session.reset();
  });
  loop.run();
  EXPECT_EQ(printed, "42");
}

}  // namespace
}  // namespace toolcell::testing
