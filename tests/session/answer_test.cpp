#include <future>
#include <random>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_future.hpp>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Answers : public HostTest {
 protected:
  Answers() {
    host.add_function({.name = "echo"}, echo);
    host.add_function({.name = "shout", .kind = ToolKind::freeform},
                      [](const Json& input) { return input.get<std::string>() + "!"; });
    host.add_client_tool({.name = "never"}, [](const ToolCall&) {});
  }

  Answer answer(std::string_view call) { return session.answer(read_model_call(parse_json(call))); }

  /// Starts the call, cancels it once `is_under_way`, and gives its answer.
  Answer cancelled(ModelCall call, const std::function<bool()>& is_under_way) {
    std::promise<Answer> answered;
    session.async_answer(std::move(call), boost::asio::bind_cancellation_slot(cancel.slot(), [&](Answer given) {
                           answered.set_value(std::move(given));
                         }));
    wait_until(std::cref(is_under_way));
    boost::asio::post(host.get_executor(), [this] { cancel.emit(boost::asio::cancellation_type::terminal); });
    return answered.get_future().get();
  }

  /// Until the promise is kept, all that is asked of the host queues up.
  std::promise<void> keep_host_busy() {
    std::promise<void> go_on;
    boost::asio::post(host.get_executor(), [held = go_on.get_future()] { held.wait(); });
    return go_on;
  }

  static Observation seen(const Answer& answer) { return answer.observation.value_or(Observation{Status::refused}); }
  static std::string text(const Answer& answer) { return answer.to_model_items().back().content; }
  static std::string code(const Answer& answer) {
    return answer.result && answer.result->error ? answer.result->error->code() : "";
  }

  boost::asio::cancellation_signal cancel;
  Session session = host.open_session();
};

TEST_F(Answers, RunAScriptFromEveryProvidersCall) {
  for (
      const char* call : {
          R"j({"type": "custom_tool_call", "call_id": "7", "name": "exec", "input": "text(42)"})j",
          R"j({"type": "function_call", "call_id": "7", "name": "exec", "arguments": "{\"code\": \"text(42)\"}"})j",
          R"j({"type": "function", "id": "7", "function": {"name": "exec", "arguments": "{\"code\": \"text(42)\"}"}})j",
          R"j({"type": "custom", "id": "7", "custom": {"name": "exec", "input": "text(42)"}})j",
          R"j({"type": "tool_use", "id": "7", "name": "exec", "input": {"code": "text(42)"}})j",
          R"j({"id": 7, "method": "tools/call", "params": {"name": "exec", "arguments": {"code": "text(42)"}}})j",
      }) {
    const Answer given = answer(call);
    EXPECT_EQ(seen(given).text(), "42") << call;
    EXPECT_EQ(given.caller_id, "7") << call;
  }
  EXPECT_THROW(read_model_call({{"type", "text"}, {"text", "Hello"}}), std::invalid_argument);
}

TEST_F(Answers, TellAScriptFromJsonTextWhenTheKindIsNotGiven) {
  const Answer source = session.answer({.name = "exec", .arguments = "{ text(1) }"});
  EXPECT_EQ(seen(source).text(), "1");
  EXPECT_EQ(source.kind, ToolKind::freeform);
  const Answer wrapped = session.answer({.name = "exec", .arguments = R"j( { "code": "text(2)"})j"});
  EXPECT_EQ(seen(wrapped).text(), "2");
  EXPECT_EQ(wrapped.kind, ToolKind::function);
}

TEST_F(Answers, WaitForAndTerminateACell) {
  const Json script = "text(1); yield_control(); await tools.never()";
  EXPECT_EQ(seen(session.answer({.name = "exec", .arguments = script})).status, Status::yielded);
  const Json for_an_hour = {{"cell_id", "1"}, {"yield_time_ms", 3'600'000}};
  const ObserveOptions at_once{.yield_time = std::chrono::milliseconds(0)};
  EXPECT_EQ(seen(session.answer({.name = "wait", .arguments = for_an_hour, .observe = at_once})).status,
            Status::yielded);
  EXPECT_EQ(seen(session.answer({.name = "wait", .arguments = R"({"cell_id": "1", "terminate": true})"})).status,
            Status::terminated);
}

TEST_F(Answers, MakeDirectCalls) {
  EXPECT_EQ(text(session.answer({.name = "echo", .arguments = R"({"a": 1})"})), R"({"a":1})");
  EXPECT_EQ(text(session.answer({.name = "echo", .arguments = "", .name_space = "functions"})), "{}");
  EXPECT_EQ(text(session.answer({.name = "shout", .arguments = "hey"})), "hey!");
  EXPECT_EQ(text(session.answer({.name = "shout", .arguments = {{"input", "hey"}}})), "hey!");
}

TEST_F(Answers, TellTheModelOfItsMistakes) {
  const Answer misnamed = session.answer({.name = "exec", .arguments = {{"script", "text(1)"}}});
  EXPECT_TRUE(misnamed.is_error());
  EXPECT_THAT(text(misnamed), HasSubstr("`code` must be a string"));
  EXPECT_EQ(code(session.answer({.name = "exec", .arguments = R"j({"code": "text()j"})), "invalid_arguments");
  EXPECT_EQ(code(session.answer({.name = "wait", .arguments = {{"cell_id", 1}}})), "invalid_arguments");
  EXPECT_EQ(code(session.answer({.name = "echo", .arguments = "[1]"})), "invalid_arguments");
  EXPECT_EQ(text(session.answer({.name = "get-order"})), "there is no tool named `get-order`");
}

TEST_F(Answers, NeverThrowAndCanAlwaysBePrinted) {
  const std::vector<Json> names = {"exec", "wait", "echo", "shout", "", "\xff\xfe", std::string(5000, 'n')};
  const std::vector<Json> values = {nullptr,      true, -1, 1e300, "", "\xc3", "{", "null", std::string(600, '['),
                                    Json::array()};
  const std::vector<std::string> members = {"code", "input", "cell_id", "terminate", "yield_time_ms", "max_tokens"};
  std::mt19937 random(12);  // NOLINT(bugprone-random-generator-seed): the same cases each time.
  const auto any_of = [&](const auto& choices) { return choices.at(random() % choices.size()); };
  for (int round = 0; round < 300; ++round) {
    ModelCall call{.name = any_of(names), .arguments = any_of(values)};
    if (round % 2 == 0) call.arguments = {{any_of(members), any_of(values)}, {any_of(members), any_of(values)}};
    if (round % 3 == 0) call.kind = any_of(std::vector{ToolKind::function, ToolKind::freeform});
    const Answer given = session.answer(call);
    ASSERT_NE(given.observation.has_value(), given.result.has_value());
    for (const ToolFormat format : {ToolFormat::responses, ToolFormat::chat, ToolFormat::anthropic, ToolFormat::mcp})
      ASSERT_NO_THROW(given.to_model_output(format).dump()) << "round " << round;
  }
}

TEST_F(Answers, GiveTheCellsIdAndOutputBeforeTheEnd) {
  std::vector<std::string> told;
  const Answer given = session.answer(
      {.name = "exec",
       .arguments = "text('a'); text('b')",
       .on_cell_start =
           [&](const std::string& id) { told.push_back(id + (events_of<CellStarted>().empty() ? "" : " late")); },
       .on_output = [&](const OutputItem& item) { told.push_back(item.content); }});
  EXPECT_THAT(told, ElementsAre("1", "a", "b"));
  EXPECT_EQ(seen(given).text(), "a\nb");
}

TEST_F(Answers, CancellingExecTerminatesTheScript) {
  const Answer given = cancelled({.name = "exec", .arguments = "text('so far'); await tools.never()"},
                                 [&] { return !events_of<CallStarted>().empty(); });
  EXPECT_EQ(seen(given).status, Status::terminated);
  EXPECT_EQ(seen(given).text(), "so far");
  EXPECT_TRUE(session.cells().empty());
}

TEST_F(Answers, CancellingWaitLeavesTheScriptRunning) {
  run(session, "yield_control(); await tools.never()");
  const ModelCall wait{.name = "wait", .arguments = {{"cell_id", "1"}}, .observe = {.yield_time = forever}};
  EXPECT_EQ(code(cancelled(wait, [&] { return session.cells().at(0).observed; })), "cancelled");
  EXPECT_TRUE(session.cells().at(0).running);
  session.close();
}

TEST_F(Answers, ARequestThatFollowsACancelledWaitHasTheCellToItself) {
  run(session, "yield_control(); await tools.never()");
  for (const bool terminate : {false, true}) {
    const ModelCall wait{.name = "wait", .arguments = {{"cell_id", "1"}}, .observe = {.yield_time = forever}};
    auto first =
        session.async_answer(wait, boost::asio::bind_cancellation_slot(cancel.slot(), boost::asio::use_future));
    std::promise<void> go_on = keep_host_busy();
    cancel.emit(boost::asio::cancellation_type::terminal);
    const Json arguments = {{"cell_id", "1"}, {"yield_time_ms", 0}, {"terminate", terminate}};
    auto second = session.async_answer({.name = "wait", .arguments = arguments}, boost::asio::use_future);
    go_on.set_value();
    EXPECT_EQ(code(first.get()), "cancelled");
    EXPECT_EQ(seen(second.get()).status, terminate ? Status::terminated : Status::yielded);
  }
}

TEST_F(Answers, ACancelledWaitLeavesTheScriptsEndForTheNext) {
  run(session, "yield_control(); await tools.never()");
  auto first = session.async_wait("1", {.yield_time = forever},
                                  boost::asio::bind_cancellation_slot(cancel.slot(), boost::asio::use_future));
  std::promise<void> go_on = keep_host_busy();
  session.interrupt();
  cancel.emit(boost::asio::cancellation_type::terminal);
  go_on.set_value();
  EXPECT_THROW(first.get(), boost::system::system_error);
  EXPECT_EQ(session.wait("1").status, Status::terminated);
}

TEST_F(Answers, CancellingADirectCallCancelsIt) {
  std::string call_id;
  const ModelCall call{.name = "never", .on_call_start = [&](const std::string& id) { call_id = id; }};
  EXPECT_EQ(code(cancelled(call, [&] { return !events_of<CallStarted>().empty(); })), "cancelled");
  EXPECT_EQ(awaited<CallEnded>().call_id, call_id);
}

TEST_F(Answers, OneCallOfAScriptCanBeCancelled) {
  run(session, "const call = tools.never(); yield_control(); await call.catch((e) => text(e.code))");
  session.cancel_call(awaited<CallStarted>().call_id);
  EXPECT_EQ(finish(session).text(), "cancelled");
}

TEST_F(Answers, AProvidersProgramCannotCallAToolThatIsForTheModelAlone) {
  session.add(function_tool({.name = "ask", .callers = {.script = false}}, echo));
  EXPECT_EQ(code(session.answer({.name = "ask", .program_id = "p"})), "caller_not_allowed");
  EXPECT_EQ(text(session.answer({.name = "echo", .program_id = "p"})), "{}");
}

TEST_F(Answers, ExecRunsAScriptEvenIfAToolHasThatName) {
  session.add(function_tool({.name = "exec"}, [](const Json&) { return "the tool"; }));
  const Json arguments = {{"code", "text('the script')"}};
  EXPECT_EQ(text(session.answer({.name = "exec", .arguments = arguments})), "the script");
  EXPECT_EQ(text(session.answer({.name = "exec", .arguments = arguments, .prefer_registered_tool = true})), "the tool");
}

}  // namespace
}  // namespace toolcell::testing
