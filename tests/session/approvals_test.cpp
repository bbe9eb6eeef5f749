#include <atomic>
#include <future>

#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Approving : public HostTest {
 protected:
  Approving() {
    host.add_function({.name = "drop_table", .require_approval = true}, [this](const Json&) { return ++runs; });
    host.add_function({.name = "read"}, echo);
  }

  std::atomic<int> runs = 0;
};

TEST_F(Approving, ADeniedCallDoesNotRunAndSaysWhy) {
  const Policy policy{.rules = {{.decision = Decision::deny, .tool = "drop_*", .reason = "not on Fridays"}}};
  EXPECT_THAT(rejection("tools.drop_table()", {.policy = policy, .approvals = Approvals::allow}),
              AllOf(StartsWith("denied: "), HasSubstr("not on Fridays")));
  EXPECT_EQ(rejection("tools.read()", {.policy = policy}), "resolved");
  EXPECT_EQ(runs, 0);
}

TEST_F(Approving, WithNobodyToAskTheAnswerIsNoUnlessTheSessionSaysYes) {
  EXPECT_THAT(rejection("tools.drop_table()"), StartsWith("rejected: "));
  EXPECT_EQ(runs, 0);
  EXPECT_EQ(rejection("tools.drop_table()", {.approvals = Approvals::allow}), "resolved");
}

TEST_F(Approving, NoYieldFiresUntilTheLastOfSeveralApprovalsIsAnswered) {
  Session session = host.open_session({.approvals = Approvals::ask});
  run(session,
      "const calls = [tools.drop_table(), tools.drop_table()]; yield_control(); text(await Promise.allSettled(calls))");
  const Event first = awaited<ApprovalRequested>(1);
  const Event second = awaited<ApprovalRequested>(2);
  std::future<Observation> seen = std::async([&] { return session.wait("1", {.yield_time = 2s}); });

  EXPECT_FALSE(host.answer_approval(first.call_id, {.approved = true}));
  EXPECT_EQ(host.answer_approval(first.call_id, {.approved = true}), CallIdError::ended);
  EXPECT_EQ(seen.wait_for(2200ms), std::future_status::timeout);
  host.answer_approval(second.call_id, {.reason = "once is enough"});
  Observation last = seen.get();
  if (last.status == Status::yielded) last = finish(session);
  EXPECT_EQ(
      last.text(),
      R"([{"status":"fulfilled","value":1},{"status":"rejected","reason":"drop_table was not run: once is enough"}])");
}

TEST_F(Approving, AnApprovalThatComesAfterItsCellHasEndedRunsNothing) {
  Session session = host.open_session({.approvals = Approvals::ask});
  run(session, "yield_control(); await tools.drop_table()");
  const Event request = awaited<ApprovalRequested>();
  session.terminate("1");
  EXPECT_EQ(host.answer_approval(request.call_id, {.approved = true}), CallIdError::ended);
  session.close();
  EXPECT_EQ(runs, 0);
}

TEST_F(Approving, DirectCallsFollowTheSamePolicy) {
  Session session = host.open_session();
  EXPECT_EQ(session.call("drop_table").error->code(), "rejected");
  EXPECT_EQ(runs, 0);
}

TEST_F(Approving, ATraceLineHasTheIdsTheOutcomeAndTheDuration) {
  run("await tools.read({ id: 1 })");
  const Event started = awaited<CallStarted>();
  EXPECT_EQ(started.to_json().parse()["arguments"].dump(), R"({"id":1})");
  const Json line = awaited<CallEnded>().to_json().parse();
  EXPECT_EQ(line["type"], "call_ended");
  EXPECT_THAT(line["time"].get<std::string>(), ::testing::MatchesRegex("20..-..-..T..:..:..\\....Z"));
  EXPECT_EQ(line["session_id"], started.session_id);
  EXPECT_EQ(line["cell_id"], "1");
  EXPECT_EQ(line["call_id"], started.call_id);
  EXPECT_EQ(line["outcome"], "succeeded");
  EXPECT_GT(line["duration_ms"], 0);
}

class Person : public HostTest {};

TEST_F(Person, APlanReachesTheHarnessWhole) {
  const std::string plan =
      R"({"plan": [{"step": "read", "status": "completed"}, {"step": "fix", "status": "in_progress"}]})";
  Session session = host.open_session({.plan_tool = true});
  EXPECT_EQ(run(session, "text(await tools.update_plan(" + plan + "))").text(), "{}");
  EXPECT_EQ(session.call("update_plan", parse_json(plan)).value.parse(), "Plan updated");
  EXPECT_EQ(awaited<PlanUpdated>(2).to_json().parse()["plan"], parse_json(plan)["plan"]);
}

TEST_F(Person, ABadPlanIsRefused) {
  for (const char* plan : {"{}", "{ plan: [], extra: 1 }", "{ plan: [{ step: 'a', status: 'doing' }] }",
                           "{ plan: ['a', 'b'].map((step) => ({ step, status: 'in_progress' })) }"}) {
    for (const bool check_arguments : {true, false}) {
      EXPECT_THAT(rejection(std::string("tools.update_plan(") + plan + ")",
                            {.check_arguments = check_arguments, .plan_tool = true}),
                  StartsWith("invalid_arguments: "));
    }
  }
  EXPECT_TRUE(events_of<PlanUpdated>().empty());
}

TEST_F(Person, QuestionsAreDirectOnlyAndWaitForTheirAnswers) {
  Session session = host.open_session({.question_tool = Callers{.script = false}});
  EXPECT_EQ(run(session, "text(typeof tools.request_user_input)").text(), "undefined");
  const Json question = parse_json(
      R"({"id": "db", "header": "Database", "question": "Which?", "options": [{"label": "A", "description": ""}]})");
  const auto ask = [&](std::size_t count) {
    return session.call("request_user_input", Json{{"questions", Json(count, question)}});
  };
  for (const std::size_t count : {0U, 2U, 4U}) EXPECT_EQ(ask(count).error->code(), "invalid_arguments");

  std::future<ToolResult> result = std::async(ask, 1);
  const Event asked = awaited<QuestionsAsked>();
  EXPECT_EQ(std::get<QuestionsAsked>(asked.body).questions.at(0).question, "Which?");
  host.answer_questions(asked.call_id, {{"db", {"A"}}});
  EXPECT_EQ(result.get().value.parse(), R"({"answers":{"db":{"answers":["A"]}}})");
}

}  // namespace
}  // namespace toolcell::testing
