#include <atomic>
#include <latch>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/use_future.hpp>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using ::testing::HasSubstr;

class Handlers : public HostTest {};

Json wait_for_stop(const Json&, const CallContext& context) {
  wait_until([&] { return context.stop.stop_requested(); });
  return nullptr;
}

asio::awaitable<Json> sleep_for(Json arguments) {
  asio::steady_timer timer(co_await asio::this_coro::executor, std::chrono::milliseconds(arguments["ms"].get<int>()));
  co_await timer.async_wait();
  co_return "awake";
}

TEST_F(Handlers, AFunctionGetsItsArgumentsInOrderAndItsContext) {
  host.add_function({.name = "who"}, [](const Json& arguments, const CallContext& context) {
    return Json{{"arguments", arguments},
                {"session", context.session_id},
                {"cell", context.cell_id},
                {"call", context.call_id}};
  });
  Session session = host.open_session();
  const Json seen = parse_json(run(session, "text(await tools.who({ z: 1, a: 2 }))").text());
  EXPECT_EQ(seen["arguments"].dump(), R"({"z":1,"a":2})");
  EXPECT_EQ(seen["session"], session.id());
  EXPECT_EQ(seen["cell"], "1");
  EXPECT_EQ(seen["call"], awaited<CallStarted>().call_id);
}

TEST_F(Handlers, WhateverAToolThrowsFailsItsCallAlone) {
  host.add_function({.name = "coded"}, [](const Json&) -> Json { throw ToolError("gone", "not_found"); });
  host.add_function({.name = "plain"}, [](const Json&) -> Json { throw std::out_of_range("bad \xFF index"); });
  host.add_function({.name = "odd"}, [](const Json&) -> Json { throw 1; });
  host.add_client_tool({.name = "client"}, [](const ToolCall&) { throw std::runtime_error("no queue"); });
  host.add_coroutine({.name = "sleep"}, sleep_for);
  EXPECT_EQ(rejection("tools.coded()"), "not_found: gone");
  EXPECT_EQ(rejection("tools.plain()"), "tool_failed: bad \uFFFD index");
  EXPECT_THAT(rejection("tools.odd()"), HasSubstr("not a std::exception"));
  EXPECT_EQ(rejection("tools.client()"), "tool_failed: no queue");
  EXPECT_THAT(rejection("tools.sleep({ ms: 'long' })"), HasSubstr("must be number"));
}

TEST_F(Handlers, AFunctionTakesAnObjectAndAFreeformToolAString) {
  host.add_function({.name = "function"}, echo);
  host.add_function({.name = "freeform", .kind = ToolKind::freeform}, echo);
  EXPECT_EQ(run("text(await tools.function()); text(await tools.freeform('raw'))").text(), "{}\nraw");
  EXPECT_EQ(rejection("tools.function([1])"), "invalid_arguments: tool `function` expects a JSON object for arguments");
  EXPECT_EQ(rejection("tools.freeform({})"), "invalid_arguments: tool `freeform` expects a string input");
}

TEST_F(Handlers, SixtyFourFunctionsRunAtOnceAndTheRestWaitTheirTurn) {
  std::latch all_running(64);
  std::atomic<int> started = 0;
  std::atomic<int> running = 0;
  host.add_function({.name = "work"}, [&](const Json&) {
    const int at_once = ++running;
    if (++started <= 64) all_running.arrive_and_wait();
    --running;
    return at_once;
  });
  EXPECT_EQ(run("const all = await Promise.all(Array.from({ length: 200 }, () => tools.work())); text([all.length, "
                "Math.max(...all)])")
                .text(),
            "[200,64]");
}

TEST_F(Handlers, CallsThatAreStillQueuedAtTheEndNeverRun) {
  std::atomic<int> started = 0;
  host.add_function({.name = "work"}, [&](const Json& arguments, const CallContext& context) {
    ++started;
    return wait_for_stop(arguments, context);
  });
  run("for (let i = 0; i < 5; i++) tools.work()", {.cells = {.limits = {.running_calls = 2}}});
  EXPECT_EQ(started, 2);
  EXPECT_EQ(events_of<CallEnded>().size(), 5);
}

TEST_F(Handlers, OneSessionsLoadDoesNotStarveAnother) {
  host.add_function({.name = "block"}, wait_for_stop);
  host.add_function({.name = "echo"}, echo);
  Session busy = host.open_session();
  for (const char* load : {"await Promise.all(Array.from({ length: 500 }, () => tools.block()))",
                           "for (;;) text('flood')", "for (;;);", "for (;;) load('k')"}) {
    EXPECT_EQ(run(busy, std::string("yield_control(); ") + load).status, Status::yielded);
  }
  awaited<CallStarted>(500);
  EXPECT_EQ(run("text(await tools.echo({ a: 1 }))").text(), R"({"a":1})");
  EXPECT_EQ(std::ranges::count(busy.cells(), true, &CellInfo::running), 4);
}

TEST_F(Handlers, ACoroutineIsCancelledWithItsCell) {
  host.add_coroutine({.name = "sleep"}, sleep_for);
  EXPECT_EQ(run("text(await Promise.race([tools.sleep({ ms: 1e9 }), tools.sleep({ ms: 1 })]))").text(), "awake");
  EXPECT_EQ(std::get<CallEnded>(awaited<CallEnded>(2).body).result.error->code(), "cancelled");
}

TEST_F(Handlers, AClientOwnedCallIsResumedOnceFromAnyThread) {
  std::promise<ToolCall> made;
  host.add_client_tool({.name = "look-up", .name_space = "crm"},
                       [&](ToolCall call) { made.set_value(std::move(call)); });
  Session session = host.open_session();
  run(session, "yield_control(); text(await tools.crm__look_up({ id: 7 }))");
  const ToolCall call = made.get_future().get();
  EXPECT_EQ(call.name, "crm__look_up");
  EXPECT_EQ(call.arguments.text(), R"({"id":7})");
  EXPECT_EQ(host.resume("call_0", Json(0)), CallIdError::unknown);
  EXPECT_FALSE(host.resume(call.call_id, Json("found")));
  EXPECT_EQ(host.resume(call.call_id, Json("again")), CallIdError::ended);
  EXPECT_EQ(finish(session).text(), "found");
}

TEST_F(Handlers, ALargeArgumentIsCheckedLikeASmallOne) {
  host.add_function({.name = "count", .parameters = parse_json(R"({"additionalProperties": {"type": "integer"}})")},
                    [](const Json& arguments) { return arguments.size(); });
  const std::string many = "Object.fromEntries(Array.from({ length: 60000 }, (_, i) => ['k' + i, i]))";
  EXPECT_EQ(run("text(await tools.count(" + many + "))").text(), "60000");
  EXPECT_THAT(rejection("tools.count({ ..." + many + ", last: 'x' })"), HasSubstr("last: "));
}

TEST_F(Handlers, ArgumentsThatWouldSwellInTheHostAreRefused) {
  host.add_function({.name = "count"}, [](const Json& arguments) { return arguments["x"].size(); });
  const SessionOptions small{.cells = {.limits = {.memory_bytes = 16 * mebibyte}}};
  EXPECT_EQ(run("for (let i = 0; i < 3; i++) text(await tools.count({ x: Array(260000).fill(0) }))", small).text(),
            "260000\n260000\n260000");
  EXPECT_THAT(rejection("tools.count({ x: Array(263000).fill(0) })", small),
              HasSubstr("limit: the arguments of running calls"));
}

TEST_F(Handlers, ALongTextInTheLastStatementStillReachesItsTool) {
  std::size_t received = 0;
  host.add_function({.name = "save"},
                    [&](const Json& arguments) { return received = arguments["text"].get<std::string>().size(); });
  run("tools.save({ text: 'x'.repeat(3e6) })");
  EXPECT_EQ(received, 3'000'000);
}

TEST_F(Handlers, ThePragmaSetsTheBudgetAndCountsAsALine) {
  const Observation seen =
      run("// @exec: {\"max_output_tokens\": 20}\ntext('x'.repeat(100));\nthrow new Error('late')");
  EXPECT_THAT(seen.text(), HasSubstr("tokens truncated"));
  EXPECT_EQ(seen.error, "Error: late\n    at exec_main.mjs:3:7");
  const Observation refused = run("// @exec: oops\n1");
  EXPECT_EQ(refused.cause, Cause::bad_request);
  EXPECT_EQ(refused.to_model_output(), refused.error);
}

TEST_F(Handlers, InterruptCancelsDirectCallsToo) {
  host.add_function({.name = "block"}, wait_for_stop);
  Session session = host.open_session();
  std::future<ToolResult> result = session.async_call("block", {}, asio::use_future);
  session.interrupt();
  EXPECT_EQ(result.get().error->code(), "cancelled");
  EXPECT_EQ(session.call("nothing").error->code(), "unknown_tool");
}

TEST_F(Handlers, ClosingWaitsForRunningFunctions) {
  bool returned = false;
  host.add_function({.name = "block"}, [&](const Json& arguments, const CallContext& context) {
    wait_for_stop(arguments, context);
    return returned = true;
  });
  Session session = host.open_session();
  run(session, "const call = tools.block(); yield_control(); await call");
  session.close();
  EXPECT_TRUE(returned);
  EXPECT_EQ(run(session, "1").cause, Cause::session_closed);
  EXPECT_EQ(session.call("block").error->code(), "cancelled");
}

TEST_F(Handlers, AToolMayRunAScriptOfItsOwn) {
  host.add_function({.name = "delegate"},
                    [&](const Json&) { return host.open_session().exec("text(6 * 7)", {forever}).text(); });
  EXPECT_EQ(run("text(await tools.delegate())").text(), "42");
}

asio::awaitable<std::string> converse(Session session) {
  const auto [error, cut_short] =
      co_await session.async_exec("await tools.sleep({ ms: 1e9 })", {}, asio::cancel_after(1ms, asio::as_tuple));
  EXPECT_EQ(error, asio::error::operation_aborted);
  const Observation ended = co_await session.async_terminate(cut_short.cell_id);
  EXPECT_EQ(ended.status, Status::terminated);

  const Observation first =
      co_await session.async_exec("text('a'); yield_control(); text(await tools.sleep({ ms: 1 }))");
  const Observation second = co_await session.async_wait(first.cell_id);
  const std::vector<CellInfo> left = co_await session.async_cells();
  EXPECT_TRUE(left.empty());
  co_await session.async_close();
  co_return first.text() + second.text();
}

TEST(AsioForms, WorkOnTheHarnesssOwnThreads) {
  asio::io_context loop;
  std::future<std::string> result;
  {
    Host host({.executor = loop.get_executor()});
    host.add_coroutine({.name = "sleep"}, sleep_for);
    result = asio::co_spawn(asio::make_strand(loop), converse(host.open_session()), asio::use_future);
  }
  const std::jthread second_thread([&] { loop.run(); });
  loop.run();
  EXPECT_EQ(result.get(), "aawake");
}

}  // namespace
}  // namespace toolcell::testing
