#include <atomic>

#include <boost/asio/post.hpp>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Incidents = HostTest;

TEST_F(Incidents, EveryEventAndCallHasItsRequestsContext) {
  std::vector<Json> lines;
  Session session = host.open_session({
      .tools = {function_tool({.name = "who", .require_approval = true},
                              [](const Json&, const CallContext& call) { return call.request.metadata; })},
      .approvals = Approvals::allow,
      .on_event = [&](const Event& event) { lines.push_back(event.to_json().parse()); },
      .metadata = {{"tenant", "acme"}, {"user", "nobody"}},
  });
  const RequestContext context{.caller_id = "c1", .metadata = {{"user", "ann"}}, .traceparent = "00-ab-cd-01"};
  const Answer answer = session.answer({.name = "exec", .arguments = "text(await tools.who())", .context = context});
  EXPECT_EQ(answer.to_model_items().back().content, R"({"user":"ann","tenant":"acme"})");
  session.answer({.name = "who", .context = context});

  EXPECT_EQ(lines.size(), 10U);
  for (const Json& line : lines) {
    EXPECT_EQ(line["caller_id"], "c1");
    EXPECT_EQ(line["metadata"], parse_json(R"({"user": "ann", "tenant": "acme"})"));
    EXPECT_EQ(line["traceparent"], "00-ab-cd-01");
  }
  EXPECT_EQ(session.call("who").value.text(), R"({"tenant":"acme","user":"nobody"})");
}

TEST_F(Incidents, AFailedScriptsEventHasItsErrorAndOnRequestItsOutput) {
  run("text('secret'); throw new Error('out of stock')");
  const Json plain = awaited<CellEnded>().to_json().parse();
  EXPECT_THAT(plain.value("error", ""), HasSubstr("out of stock"));
  EXPECT_FALSE(plain.contains("output"));

  run("text('shown')", {.output_in_events = true});
  EXPECT_EQ(awaited<CellEnded>(2).to_json().parse()["output"][0]["text"], "shown");
}

TEST_F(Incidents, ResultsAreTracedOnRequest) {
  host.add_function({.name = "echo"}, echo);
  run("await tools.echo({a: 1})");
  const Event ended = awaited<CallEnded>();
  EXPECT_FALSE(ended.to_json().parse().contains("result"));
  EXPECT_EQ(ended.to_json({.results = true}).parse()["result"], Json({{"a", 1}}));
}

TEST_F(Incidents, ATerminatedScriptReportsTheCpuTimeThatItUsed) {
  constexpr std::chrono::milliseconds used{30};
  Session session = host.open_session();
  run(session, "yield_control(); while (true);");
  wait_until([&] { return session.cells().at(0).usage.cpu_time >= used; });
  EXPECT_GE(session.terminate("1").usage.cpu_time, used);
  EXPECT_GE(std::get<CellEnded>(awaited<CellEnded>().body).usage.cpu_time, used);
}

TEST_F(Incidents, ASubscriptionCanBeEndedEvenByItsOwnHandler) {
  std::atomic<int> by_call = 0;
  std::atomic<int> by_itself = 0;
  const Subscription first = host.subscribe([&](const Event&) { ++by_call; });
  Subscription second;
  second = host.subscribe([&](const Event&) { by_itself += host.unsubscribe(second) ? 1 : 100; });
  run("1");
  EXPECT_TRUE(host.unsubscribe(first));
  EXPECT_FALSE(host.unsubscribe(first));
  run("1");
  EXPECT_EQ(by_call, 2);
  EXPECT_EQ(by_itself, 1);
}

TEST(Diagnostics, AHandlerThatThrowsIsReportedAndHarmsNoScript) {
  std::vector<std::string> reported;
  const Host host({.on_diagnostic = [&](const Diagnostic& fault) { reported.push_back(fault.message); }});
  Session session = host.open_session({.on_event = [](const Event& event) {
    if (std::holds_alternative<CellStarted>(event.body)) throw std::runtime_error("the log is full");
  }});
  boost::asio::post(host.get_executor(), [] { throw std::runtime_error("a stray task"); });
  EXPECT_EQ(session.exec("text(1)").text(), "1");
  EXPECT_THAT(reported, ElementsAre(HasSubstr("a stray task"), HasSubstr("the log is full")));
}

}  // namespace
}  // namespace toolcell::testing
