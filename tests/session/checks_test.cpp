// Costly checks delay only the script that caused them. Each would take minutes if it held the host's thread.

#include <algorithm>
#include <atomic>

#include "base/concat.hpp"
#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class CostlyChecks : public HostTest {
 protected:
  /// Its pattern backtracks on `hard_text` until the check gives up, which takes a tenth of a second or more.
  const Json words = parse_json(R"({"properties": {"s": {"pattern": "^([a-zA-Z0-9]+\\s?)*$"}}})");
  const std::string hard_text = std::string(40, 'a') + '!';

  static SessionOptions with_cpu_time(std::chrono::milliseconds time) {
    return {.cells = {.limits = {.cpu_time = time}}};
  }

  std::string flood(const std::string& tool) const {
    return concat("const calls = Array.from({length: 2000}, () => tools.", tool, "({s: '", hard_text,
                  "'})); yield_control(); await Promise.allSettled(calls)");
  }

  /// Closing the session would not return either if the checks that are left were not dropped.
  void expect_a_neighbour_to_pass(const std::string& tool) {
    Session busy = host.open_session(with_cpu_time(forever));
    run(busy, flood(tool));
    awaited<CallEnded>();
    EXPECT_EQ(run("text(1)").text(), "1");
    EXPECT_LT(events_of<CallEnded>().size(), 1000);
  }

  void add_tools_with_hard_results() {
    const ToolSpec spec{.output_schema = words};
    const auto named = [&](const char* name) {
      ToolSpec copy = spec;
      copy.name = name;
      return copy;
    };
    host.add_function(named("plain"), echo);
    host.add_coroutine(named("coroutine"), [](Json arguments) -> boost::asio::awaitable<Json> { co_return arguments; });
    host.add_client_tool(named("client"), [this](const ToolCall& call) { host.resume(call.call_id, call.arguments); });
  }
};

TEST_F(CostlyChecks, OfArgumentsHoldUpNoOtherSession) {
  host.add_function({.name = "f", .parameters = words}, echo);
  expect_a_neighbour_to_pass("f");
}

TEST_F(CostlyChecks, OfACoroutinesResultsHoldUpNoOtherSession) {
  add_tools_with_hard_results();
  expect_a_neighbour_to_pass("coroutine");
}

TEST_F(CostlyChecks, OfAClientsResultsHoldUpNoOtherSession) {
  add_tools_with_hard_results();
  expect_a_neighbour_to_pass("client");
}

TEST_F(CostlyChecks, CountAgainstTheScriptsCpuTime) {
  add_tools_with_hard_results();
  host.add_function({.name = "f", .parameters = words}, echo);
  for (const char* tool : {"f", "plain", "coroutine", "client"}) {
    Session session = host.open_session(with_cpu_time(std::chrono::milliseconds(500)));
    Observation ended = run(session, flood(tool));
    if (ended.status == Status::yielded) ended = finish(session);
    EXPECT_EQ(ended.cause, Cause::cpu) << tool;
    EXPECT_GE(ended.usage.cpu_time, std::chrono::milliseconds(500)) << tool;
  }
}

TEST_F(CostlyChecks, OfADirectCallEndAtTheCpuLimit) {
  host.add_function({.name = "f", .parameters = words}, echo);
  // The steps that a check may take grow with its value.
  const Json arguments = {{"s", hard_text}, {"padding", std::string(mebibyte, ' ')}};
  const ToolResult result = host.open_session(with_cpu_time(std::chrono::milliseconds(10))).call("f", arguments);
  ASSERT_TRUE(result.error);
  EXPECT_THAT(result.error->what(), HasSubstr("limits.cpu_time"));
}

TEST_F(CostlyChecks, ComeToTheSameVerdictsAndKeepTheOrderOfCalls) {
  std::vector<int> order;
  const auto note = [&](const ToolCall& call) {
    order.push_back(call.arguments.parse()["n"]);
    host.resume(call.call_id, Json());
  };
  host.add_client_tool({.name = "checked", .parameters = words}, note);
  host.add_client_tool({.name = "unchecked"}, note);
  const Observation seen =
      run(concat("const slow = tools.checked({n: -1, s: '", hard_text, R"(' }).catch(e => e.message);
    const long = "word ".repeat(1e5);
    await Promise.all(Array.from({length: 300}, (_, n) => n % 2 ? tools.unchecked({n}) : tools.checked({n, s: n % 100 ? "a" : long})));
    text(await slow))"));
  EXPECT_THAT(seen.text(), HasSubstr("needs too much work"));
  EXPECT_EQ(order.size(), 300);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

class LargeResults : public HostTest {
 protected:
  static SessionOptions with_memory(std::size_t mib) { return {.cells = {.limits = {.memory_bytes = mib * mebibyte}}}; }

  void add_text_tool(const std::string& text, Json output_schema) {
    Tool tool =
        function_tool({.name = "t", .output_schema = std::move(output_schema)}, [text](const Json&) { return text; });
    tool.returns_json_text = true;
    host.add(std::move(tool));
  }

  static std::string zeros(std::size_t count) {
    std::string text(2 * count + 1, '0');
    for (std::size_t at = 0; at < text.size(); at += 2) text[at] = ',';
    text.front() = '[';
    text.back() = ']';
    return text;
  }
};

TEST_F(LargeResults, TextWithoutASchemaNeedsNoTree) {
  add_text_tool(zeros(300'000), nullptr);
  EXPECT_EQ(run("text((await tools.t()).length)", with_memory(16)).text(), "300000");
}

TEST_F(LargeResults, TextWhoseTreeWouldNotFitIsDeliveredUncheckedWithANote) {
  add_text_tool(zeros(300'000), {{"type", "object"}});
  EXPECT_THAT(rejection("tools.t()", with_memory(32)), StartsWith("invalid_result"));
  const Observation seen = run("text((await tools.t()).length)", with_memory(16));
  EXPECT_EQ(seen.text(), "300000");
  EXPECT_THAT(seen.notes_text(), AllOf(HasSubstr("was not checked"), HasSubstr("16 MiB (limits.memory_bytes)")));
}

TEST_F(LargeResults, OfAClientAreNotOvertakenByItsLaterAnswers) {
  std::vector<std::string> ids;
  host.add_client_tool({.name = "c", .output_schema = {{"type", "array"}}}, [&](const ToolCall& call) {
    ids.push_back(call.call_id);
    if (ids.size() < 3) return;
    host.resume(ids[0], JsonText::adopt(zeros(40'000)));
    host.resume(ids[1], ToolError("no"));
    host.resume(ids[2], JsonText::adopt("[0]"));
  });
  EXPECT_EQ(run(R"(const order = [];
                   await Promise.allSettled([0, 1, 2].map(n => tools.c().finally(() => order.push(n))));
                   text(order.join()))")
                .text(),
            "0,1,2");
}

TEST_F(LargeResults, JoinAnEventsLineAsText) {
  const std::string indented = "[\r\n" + zeros(40'000) + "\n]";
  const JsonText line = Event{.body = CallStarted{"t", JsonText::adopt(indented)}}.to_json();
  EXPECT_EQ(line.text().find_first_of("\r\n"), std::string::npos);
  EXPECT_EQ(line.parse()["arguments"], parse_json(indented));
}

TEST_F(LargeResults, TextMustBeOneJsonValue) {
  add_text_tool("[1] 2", nullptr);
  EXPECT_THAT(rejection("tools.t()"), AllOf(StartsWith("tool_failed"), HasSubstr("did not print JSON")));
}

TEST_F(LargeResults, TextAsProgramsPrintItIsReadAndIsCompactForAModel) {
  add_text_tool("\xEF\xBB\xBF{\r\n  \"a\": \"\\u00e9\"\r\n}\r\n", nullptr);
  EXPECT_EQ(run("text((await tools.t()).a)").text(), "é");
  EXPECT_EQ(host.open_session().call("t").value.text(), R"({"a":"é"})");
}

TEST_F(LargeResults, AValueThatWouldPrintTooLongIsRefusedUnprinted) {
  host.add_function({.name = "t"}, [](const Json&) { return std::string(200, '\0'); });
  EXPECT_THAT(rejection("tools.t()", {.cells = {.limits = {.value_bytes = 1000}}}),
              AllOf(StartsWith("limit"), HasSubstr("`t` ran"), HasSubstr("limits.value_bytes")));
}

TEST_F(LargeResults, ACellsCallsShareTheRoomThatTheyReserve) {
  std::atomic<int> tried = 0;
  host.add_function({.name = "t"}, [&](const Json& arguments, const CallContext& context) {
    wait_until([&] { return tried >= arguments["after"].get<int>(); });
    const std::shared_ptr<void> count_the_try(nullptr, [&](void*) { ++tried; });
    context.reserve_result(10 * mebibyte);
    ++tried;
    wait_until([&] { return tried >= 2; });
    return "ok";
  });
  EXPECT_EQ(run(R"(text(await Promise.all([0, 1].map(after => tools.t({after}).catch(e => e.code))));
                   text(await tools.t({after: 0})))",
                with_memory(16))
                .text(),
            "[\"ok\",\"limit\"]\nok");
}

}  // namespace
}  // namespace toolcell::testing
