#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class ToolOptions : public HostTest {
 protected:
  static Tool misfit(std::optional<ResultCheck> check = std::nullopt) {
    return function_tool({.name = "count", .output_schema = {{"type", "integer"}}, .result_check = check},
                         [](const Json&) { return "many"; });
  }

  /// Starts three refunds at once, and answers the question about the first.
  Observation refund_three(Session& session, ApprovalScope scope) {
    const std::size_t asked = events_of<ApprovalRequested>().size();
    const std::string cell = run(session, R"(
      const calls = [1, 2, 3].map((id) => tools.refund({ id }));
      yield_control();
      text([...await Promise.all(calls), await tools.refund({ id: 4 })].map(({ id }) => id).join()))")
                                 .cell_id;
    awaited<ApprovalRequested>(asked + 3);
    host.answer_approval(awaited<ApprovalRequested>(asked + 1).call_id, {.approved = true, .scope = scope});
    return session.wait(cell, {.yield_time = forever});
  }
};

TEST_F(ToolOptions, AResultThatDoesNotFitIsRejectedNotedOrIgnored) {
  EXPECT_THAT(rejection("tools.count()", {.tools = {misfit()}}), StartsWith("invalid_result"));

  const std::string script = "await tools.count(); text(await tools.count())";
  const Observation noted = run(script, {.tools = {misfit()}, .result_check = ResultCheck::note});
  EXPECT_EQ(noted.text(), "many");
  EXPECT_THAT(noted.notes, ElementsAre(HasSubstr("does not fit its output_schema")));

  const Observation unchecked = run(script, {.tools = {misfit()}, .result_check = ResultCheck::off});
  EXPECT_EQ(unchecked.text(), "many");
  EXPECT_THAT(unchecked.notes, IsEmpty());
}

TEST_F(ToolOptions, AToolsOwnResultCheckWins) {
  EXPECT_EQ(rejection("tools.count()", {.tools = {misfit(ResultCheck::off)}}), "resolved");
  EXPECT_THAT(rejection("tools.count()", {.tools = {misfit(ResultCheck::reject)}, .check_results = false}),
              StartsWith("invalid_result"));
  Session session = host.open_session({.tools = {misfit(ResultCheck::note)}});
  EXPECT_THAT(session.answer({.name = "count"}).to_model_items().back().content, HasSubstr("does not fit"));
}

TEST_F(ToolOptions, CallsPastAToolsLimitQueueAndNeverStartOnceCancelled) {
  std::mutex mutex;
  std::vector<ToolCall> handed_out;
  const auto count = [&] {
    const std::scoped_lock lock(mutex);
    return handed_out.size();
  };
  host.add_client_tool({.name = "slow", .max_running_calls = 2}, [&](ToolCall call) {
    const std::scoped_lock lock(mutex);
    handed_out.push_back(std::move(call));
  });
  Session session = host.open_session();
  run(session,
      "const calls = [1, 2, 3, 4, 5].map((n) => tools.slow({ n })); yield_control(); await Promise.all(calls)");
  ASSERT_EQ(count(), 2U);
  host.resume(awaited<CallStarted>().call_id, Json());
  wait_until([&] { return count() == 3; });
  session.terminate("1");
  session.close();
  ASSERT_EQ(count(), 3U);
  EXPECT_EQ(handed_out.back().arguments.text(), R"({"n":3})");
}

TEST_F(ToolOptions, AMutableLambdaIsATool) {
  host.add_function({.name = "next", .max_running_calls = 1}, [last = 0](const Json&) mutable { return ++last; });
  host.add_coroutine({.name = "later"}, [last = 0](Json) mutable -> boost::asio::awaitable<Json> { co_return ++last; });
  EXPECT_EQ(run("text(await Promise.all([tools.next(), tools.next(), tools.later(), tools.later()]))").text(),
            "[1,2,1,2]");
}

TEST_F(ToolOptions, AnApprovalCanCoverTheRestOfTheScriptOrSession) {
  host.add_function({.name = "refund", .require_approval = true}, echo);
  Session session = host.open_session({.approvals = Approvals::ask});
  EXPECT_EQ(refund_three(session, ApprovalScope::script).text(), "1,2,3,4");
  EXPECT_EQ(refund_three(session, ApprovalScope::session).text(), "1,2,3,4");
  EXPECT_EQ(run(session, "text((await tools.refund({ id: 5 })).id)").text(), "5");
  EXPECT_EQ(events_of<ApprovalRequested>().size(), 6U);

  host.remove("refund");
  host.add_function({.name = "refund", .require_approval = true}, echo);
  run(session, "const call = tools.refund({ id: 6 }); yield_control(); await call");
  EXPECT_EQ(events_of<ApprovalRequested>().size(), 7U) << "a new tool of the same name is asked about";
}

TEST_F(ToolOptions, NoApprovalCoversALaterRequestToLeaveTheSandbox) {
  Tool tool = function_tool({.name = "refund", .require_approval = true}, echo);
  tool.intent = [](const Json& arguments) { return Intent{.leaves_sandbox = arguments.contains("outside")}; };
  Session session = host.open_session({.tools = {tool}, .approvals = Approvals::ask});
  refund_three(session, ApprovalScope::session);
  run(session, "const call = tools.refund({ outside: true }); yield_control(); await call");
  EXPECT_EQ(events_of<ApprovalRequested>().size(), 4U);
}

}  // namespace
}  // namespace toolcell::testing
