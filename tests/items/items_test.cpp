#include <future>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/post.hpp>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness.hpp"
#include "items/caps.hpp"
#include "support/scratch_folder.hpp"

namespace toolcell::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

const Json service_program = {{"type", "program"}, {"caller_id", "call_theirs"}};

Json with(Json item, const char* name, const Json& value) {
  item[name] = value;
  return item;
}

TEST(Items, AnswersExecAndWaitWithNotificationsInTheNextOutput) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json call = only(items.run({exec_item("text(await tools.ask()); notify('early'); yield_control();"
                                              "await new Promise((go) => setTimeout(go, 1e9))")}),
                         "function_call");
  EXPECT_EQ(printed(only(items.run({output_for(call, "one")}), "custom_tool_call_output")),
            "one\nCell 1 notified: early");

  const Json polled = items.run({function_call("wait", {{"cell_id", "1"}, {"yield_time_ms", 0}})}).at(0);
  EXPECT_EQ(polled["call_id"], "call_f");
  EXPECT_THAT(printed(polled), HasSubstr("Script running with cell ID 1"));
  const Json ended = items.run({function_call("wait", {{"cell_id", "1"}, {"terminate", true}}, "call_t")}).at(0);
  EXPECT_THAT(ended["output"].dump(), HasSubstr("Script terminated"));
}

TEST(Items, AScriptsCallNamesItsExecAndCanBeRejected) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json call =
      only(items.run({exec_item("await tools.ask({a: 1}).catch((e) => text(`${e.code} ${e}`))")}), "function_call");
  EXPECT_EQ(call["caller"], (Json{{"type", "program"}, {"caller_id", "call_e"}}));
  EXPECT_EQ(call["arguments"], R"({"a":1})");
  const Json refusal = with(output_for(call, nullptr), "error", {{"message", "no"}, {"code", "busy"}});
  EXPECT_EQ(printed(only(items.run({refusal}), "custom_tool_call_output")), "busy no");
  EXPECT_EQ(only(items.run({refusal}), "toolcell.error")["code"], "call_ended");
  EXPECT_EQ(only(items.run({with(refusal, "call_id", "other")}), "toolcell.error")["code"], "unknown_call");
}

TEST(Items, EachFailureOfACallIsItsOneOutput) {
  Harness harness;
  harness.host.add_client_tool({.name = "indirect", .callers = {.direct = false}}, {});
  ItemSession items = harness.open();
  const std::vector<std::pair<Json, std::string>> cases = {
      {function_call("indirect", Json::object(), "0"), "can only be called from a script"},
      {function_call("is-missing", Json::object(), "1"), "there is no tool named `is-missing`"},
      {with(function_call("note", nullptr, "2"), "arguments", "{oops"), "failed to parse function arguments"},
      {function_call("note", Json::array(), "3"), "expects a JSON object"},
      {function_call("wait", {{"cell_id", 7}}, "4"), "`cell_id` must be a string"},
      {function_call("wait", {{"cell_id", "7"}, {"max_tokens", -1}}, "5"), "`max_tokens` must be a number"},
      {function_call("wait", {{"cell_id", "7"}}, "6"), "exec cell 7 not found"},
      {function_call("exec", {{"code", "throw 'up'"}}, "7"), "Script error:\nup"},
      {with(exec_item("", "8"), "input", 5), "no `input`"},
      {exec_item("// @exec: {", "9"), "exec pragma must be"},
  };
  for (const auto& [call, text] : cases) {
    const Items made = items.run({call});
    ASSERT_EQ(made.size(), 1U) << call;
    EXPECT_EQ(made[0]["call_id"], call["call_id"]);
    EXPECT_THAT(printed(made[0]), HasSubstr(text));
  }
}

TEST(Items, ACallThatIsSentTwiceRunsOnce) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json call = function_call("note", {{"n", 1}});
  const Items made = items.run({call, call});
  EXPECT_EQ(only(made, "function_call_output")["output"], R"({"n":1})");
  EXPECT_EQ(only(made, "toolcell.error")["code"], "repeated_call");
  EXPECT_EQ(only(items.run({call}), "toolcell.error")["code"], "repeated_call");
  EXPECT_EQ(only(items.run({function_call("note", {{"n", 2}})}), "function_call_output")["output"], R"({"n":2})");
  EXPECT_EQ(harness.notes().size(), 2U);
}

TEST(Items, WhatIsNotOursPasses) {
  const Harness harness;
  const Json clients = function_call("ask", Json::object(), "1");
  const Json done = function_call("note", Json::object(), "2");
  const Json others = parse_json(R"([
    {"type": "message", "role": "assistant", "content": []}, {"type": "of_the_future", "call_id": 5}, 7, {},
    {"type": "program", "call_id": "3", "code": "await tools.note();", "fingerprint": "theirs"},
    {"type": "tool_search_call", "call_id": null, "execution": "server", "arguments": {}},
    {"type": "shell_call", "call_id": "4", "action": {"commands": ["true"]},
     "environment": {"type": "container_reference", "container_id": "cntr_theirs"}}])");
  ItemSession items = harness.open();
  EXPECT_THAT(items.run(others.get<Items>() + Items{clients, done, output_for(done, "")}), IsEmpty());
  EXPECT_THAT(items.run({output_for(clients, "")}), IsEmpty());
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Items, AnswersAServicesProgramOnlyWithProgrammaticTools) {
  Harness harness;
  const auto word = [](const Json&) { return Json("word"); };
  harness.host.add_function({.name = "typed",
                             .output_schema = {{"type", "string"}},
                             .name_space = "space",
                             .callers = {.direct = false, .program = true}},
                            word);
  harness.host.add_function({.name = "plain"}, word);
  ItemSession items = harness.open();
  const Json typed = with(function_call("typed", Json::object()), "namespace", "space");
  EXPECT_EQ(items.run({with(typed, "caller", service_program)}), (Items{{{"type", "function_call_output"},
                                                                         {"call_id", "call_f"},
                                                                         {"caller", service_program},
                                                                         {"output", "\"word\""}}}));
  EXPECT_EQ(printed(items.run({with(typed, "call_id", "2")}).at(0)),
            R"({"error":"tool `space__typed` can only be called from a script"})");
  EXPECT_THAT(printed(items.run({with(function_call("plain", Json::object(), "3"), "caller", service_program)}).at(0)),
              HasSubstr("cannot be called from a program"));
}

TEST(Items, PatchesAndCommandsTakeEffectInOrder) {
  const Harness harness;
  const ScratchFolder folder;
  ItemSession items = harness.open({.workspace = folder.path(), .sandbox = {.mode = SandboxMode::danger_full_access}});
  EXPECT_EQ(Json(items.run(parse_json(R"([
    {"type": "apply_patch_call", "call_id": "1", "operation": {"type": "create_file", "path": "a", "diff": "+one\n"}},
    {"type": "shell_call", "call_id": "2", "caller": {"type": "direct"}, "environment": {"type": "local"},
     "action": {"commands": ["cat a; exit 3"], "max_output_length": 100, "timeout_ms": 60000}},
    {"type": "apply_patch_call", "call_id": "3", "operation": {"type": "delete_file", "path": "a"}}])"))),
            parse_json(R"([
    {"type": "apply_patch_call_output", "call_id": "1", "status": "completed", "output": "Created a"},
    {"type": "shell_call_output", "call_id": "2", "caller": {"type": "direct"}, "max_output_length": 100,
     "output": [{"stdout": "one", "stderr": "", "outcome": {"type": "exit", "exit_code": 3}}]},
    {"type": "apply_patch_call_output", "call_id": "3", "status": "completed", "output": "Deleted a"}])"));

  const Items failed = items.run(
      parse_json(R"([{"type": "apply_patch_call", "call_id": "4"}, {"type": "shell_call", "call_id": "5"}])"));
  EXPECT_EQ(only(failed, "apply_patch_call_output")["status"], "failed");
  EXPECT_EQ(only(failed, "shell_call_output")["output"][0]["outcome"]["exit_code"], 1);
}

TEST(Items, ASearchGivesDeclarationsAndLoadsThemForLaterPrograms) {
  Harness harness;
  harness.host.add_client_tool({.name = "refund", .callers = anyone, .defer_loading = true}, {});
  harness.host.add_client_tool({.name = "ship", .callers = anyone, .defer_loading = true}, {});
  ItemSession items = harness.open();
  const std::string code = "text(Object.keys(tools).join())";
  EXPECT_EQ(only(items.run({program_item(code, "1")}), "program_output")["result"], "note,guarded,ask");

  const Json search = {
      {"type", "tool_search_call"}, {"call_id", "s"}, {"execution", "client"}, {"arguments", {{"query", "refund"}}}};
  const Items made = items.run({search, program_item(code, "2")});
  EXPECT_EQ(only(made, "tool_search_output")["tools"], parse_json(R"([{"type": "function", "name": "refund",
    "parameters": null, "strict": false, "allowed_callers": ["direct", "programmatic"], "defer_loading": true}])"));
  EXPECT_EQ(only(made, "program_output")["result"], "note,guarded,ask,refund");

  const Json hosted = parse_json(R"({"type": "tool_search_output", "call_id": null, "tools": [{"name": "ship"}]})");
  EXPECT_EQ(only(items.run({hosted, program_item(code, "3")}), "program_output")["result"],
            "note,guarded,ask,refund,ship");
}

TEST(Items, ApprovalsAndQuestionsGoToTheHarness) {
  const Harness harness;
  ItemSession items = harness.open({.approvals = Approvals::ask, .question_tool = Callers{}});
  const Json request = only(items.run({function_call("guarded", {{"n", 1}})}), "toolcell.request");
  EXPECT_EQ(request["kind"], "approval");
  EXPECT_EQ(request["arguments"], (Json{{"n", 1}}));
  const Json response = {{"type", "toolcell.response"}, {"id", request["id"]}};
  const Items made = items.run(
      {with(response, "answers", Json::object()), with(with(response, "approve", false), "reason", "not now")});
  EXPECT_EQ(only(made, "toolcell.error")["code"], "bad_item");
  EXPECT_EQ(printed(only(made, "function_call_output")), "guarded was not run: not now");
  EXPECT_THAT(harness.notes(), IsEmpty());

  const Json questions = parse_json(R"({"questions": [{"id": "q", "header": "", "question": "Which?",
                                                       "options": [{"label": "A", "description": ""}]}]})");
  const Json asked = only(items.run({function_call("request_user_input", questions, "2")}), "toolcell.request");
  EXPECT_EQ(asked["questions"], questions["questions"]);
  EXPECT_EQ(printed(items.run({with(with(response, "id", asked["id"]), "answers", {{"q", "A"}})}).at(0)),
            R"({"answers":{"q":{"answers":["A"]}}})");
}

TEST(Items, AnInterruptionAnswersWhatRunsAndWhatWaitsItsTurn) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json call = only(items.run({exec_item("await tools.ask()")}), "function_call");
  items.send({exec_item("await new Promise((go) => setTimeout(go, 1e9))", "2"), function_call("note", Json::object())});
  items.interrupt();
  const Items made = items.run({});
  EXPECT_EQ(only(made, "toolcell.cancelled")["id"], call["call_id"]);
  EXPECT_EQ(printed(only(made, "function_call_output")), "the call was cancelled");
  EXPECT_EQ(of_type(made, "custom_tool_call_output").size(), 2U);
  EXPECT_EQ(printed(items.run({exec_item("text(3)", "3")}).at(0)), "3");
}

TEST(Items, CancellingARunEndsItsWorkAndLeavesAPausedProgram) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json call = only(items.run({program_item("text(await tools.ask())")}), "function_call");
  const char* sleep = "await new Promise((go) => setTimeout(go, 1e9))";
  boost::asio::cancellation_signal signal;
  std::promise<Items> promise;
  items.async_run(
      {program_item(sleep, "busy"), exec_item(sleep), function_call("note", Json::object())},
      boost::asio::bind_cancellation_slot(signal.slot(), [&](Items made) { promise.set_value(std::move(made)); }));
  boost::asio::post(items.get_executor(), [&] { signal.emit(boost::asio::cancellation_type::terminal); });
  const Items made = promise.get_future().get();
  EXPECT_EQ(only(made, "program_output")["status"], "incomplete");
  EXPECT_THAT(only(made, "custom_tool_call_output").dump(), HasSubstr("Script terminated"));
  EXPECT_EQ(printed(only(made, "function_call_output")), "the call was cancelled");
  EXPECT_EQ(only(items.run({output_for(call, "still here")}), "program_output")["result"], "still here");
}

TEST(Items, OneCallCanBeCancelledWhetherItRunsOrWaitsItsTurn) {
  const Harness harness;
  ItemSession items = harness.open();
  const auto cancel = [](const Json& id) { return Json{{"type", "toolcell.cancel"}, {"call_id", id}}; };
  const Json call = only(items.run({exec_item("text(await tools.ask().catch((e) => e.code))")}), "function_call");
  EXPECT_EQ(printed(only(items.run({cancel(call["call_id"])}), "custom_tool_call_output")), "cancelled");

  const Items made = items.run({exec_item("await new Promise((go) => setTimeout(go, 1e9))", "1"),
                                function_call("note", {{"n", 2}}, "2"), function_call("note", {{"n", 3}}, "3"),
                                cancel("2"), cancel("1"), cancel("none")});
  EXPECT_EQ(made.size(), 3U);
  EXPECT_EQ(harness.notes(), (Items{{{"n", 3}}}));
}

TEST(Items, AnApprovalsScopeCancelsTheRequestsThatItCovers) {
  const Harness harness;
  ItemSession items = harness.open();
  Items requests =
      items.run({exec_item("await Promise.all([tools.guarded(), tools.guarded()]); await tools.guarded()")});
  if (requests.size() == 1) requests = requests + items.run({});
  const Json approval = {{"type", "toolcell.response"}, {"id", requests.at(0)["id"]}, {"approve", true}};
  const Items made = items.run({with(approval, "scope", "always"), with(approval, "scope", "script")});
  EXPECT_EQ(only(made, "toolcell.error")["code"], "bad_item");
  EXPECT_EQ(only(made, "toolcell.cancelled")["id"], requests.at(1)["id"]);
  EXPECT_EQ(harness.notes().size(), 3U);
}

TEST(Items, CallsThatAreHandledElsewhereMakeNoItems) {
  const Harness harness;
  const auto answer = [&](const ToolCall& call) { harness.host.resume(call.call_id, Json("direct")); };
  const auto is_first_cell = [](const std::string& cell_id, const std::string&) { return cell_id == "1"; };
  ItemSession items = harness.open({.on_client_call = answer}, {.handled_elsewhere = is_first_cell});
  EXPECT_EQ(items.session().exec("text(await tools.ask())").text(), "direct");
  EXPECT_EQ(items.run({exec_item("await tools.ask()")}).at(0)["caller"]["caller_id"], "call_e");
}

TEST(Items, ALongSessionForgetsItsOldestIds) {
  const Harness harness;
  ItemSession items = harness.open();
  Items calls;
  for (std::size_t id = 0; id <= responses::max_remembered_ids; ++id)
    calls.push_back(function_call("ask", nullptr, std::to_string(id)));
  EXPECT_THAT(items.run(calls), IsEmpty());
  EXPECT_EQ(only(items.run({output_for(calls.at(0), ""), output_for(calls.at(1), "")}), "toolcell.error")["call_id"],
            "0");
}

}  // namespace
}  // namespace toolcell::testing
