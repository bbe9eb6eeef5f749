// What a client can choose for a program: when its checkpoints count as stored, and who runs its calls and timers.

#include <future>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Json program_in(const char* mode, const std::string& code, const Json& fields = Json::object()) {
  Json item = program_item(code);
  item["mode"] = mode;
  item.update(fields);
  return item;
}

Json about_program(const char* type, const Json& fields = Json::object()) {
  Json item = {{"type", type}, {"call_id", "call_p"}};
  item.update(fields);
  return item;
}

Json acknowledgement_of(const Items& made) {
  return about_program("toolcell.stored", {{"sequence", only(made, "toolcell_checkpoint")["sequence"]}});
}

std::vector<std::string> types_of(const Items& items) {
  std::vector<std::string> types;
  for (const Json& item : items) types.push_back(item["type"]);
  return types;
}

/// Goes on until an item of the type has come, and returns all that were made.
Items run_until(ItemSession& items, Items given, std::string_view type) {
  Items made = items.run(std::move(given));
  while (of_type(made, type).empty()) made = made + items.run({});
  return made;
}

TEST(Stores, OneProgramsSlowStoreDelaysNoOtherAndItsToolWaits) {
  const Harness harness;
  std::promise<CheckpointStored> slow;
  const auto store = [&](const Json& checkpoint, CheckpointStored stored) {
    if (checkpoint["call_id"] == "slow" && checkpoint["sequence"] == 0) {
      slow.set_value(std::move(stored));
    } else {
      stored();
    }
  };
  std::promise<void> quick_has_ended;
  const auto on_item = [&](const Json& item) {
    if (item["call_id"] == "quick") quick_has_ended.set_value();
    return false;
  };
  ItemSession items = harness.open({}, {.on_item = on_item, .store_checkpoint = store});
  items.send({program_item("await tools.note({by: 'slow'})", "slow")});
  const CheckpointStored stored = slow.get_future().get();
  items.send({program_item("await tools.note({by: 'quick'})", "quick")});
  quick_has_ended.get_future().get();
  EXPECT_THAT(harness.notes(), ElementsAre(Json{{"by", "quick"}}));

  stored();
  EXPECT_THAT(types_of(items.run({})), ElementsAre("program_output", "program_output"));
  EXPECT_EQ(harness.notes().size(), 2U);
}

TEST(Stores, OneThatDropsACheckpointWithoutAWordHasFailed) {
  const Harness harness;
  ItemSession items = harness.open({}, {.store_checkpoint = [](const Json&, const CheckpointStored&) {}});
  EXPECT_EQ(only(items.run({program_item("await tools.note()")}), "toolcell.error")["code"], "checkpoint_not_stored");
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Stores, AFailureEndsOnlyThatProgramAndStartsNoTool) {
  const Harness harness;
  const auto store = [](const Json&, const CheckpointStored&) { throw std::runtime_error("no space"); };
  ItemSession items = harness.open({}, {.store_checkpoint = store});
  const Json error = only(items.run({program_item("await tools.note()")}), "toolcell.error");
  EXPECT_EQ(error["code"], "checkpoint_not_stored");
  EXPECT_THAT(error["message"].get<std::string>(), HasSubstr("no space"));
  EXPECT_EQ(printed(items.run({exec_item("text(1)")}).at(0)), "1");
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Stores, AnAcknowledgementThatFailsOrCannotComeEndsTheProgram) {
  const Harness harness;
  for (const bool input_ends : {false, true}) {
    ItemSession items = harness.open();
    Json stored = acknowledgement_of(items.run({program_in("pausing", "await tools.note()", {{"acknowledge", true}})}));
    stored["error"] = "no space";
    if (input_ends) items.end_input();
    EXPECT_EQ(only(items.run(input_ends ? Items() : Items{stored}), "toolcell.error")["code"], "checkpoint_not_stored");
    EXPECT_THAT(items.run({stored}), IsEmpty());
  }
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Continuous, AClientsCallGoesOutOnceItIsStoredAndNeverAgain) {
  const Harness harness;
  const Json program =
      program_in("continuous", "text(await tools.ask().catch((e) => e.code))", {{"acknowledge", true}});
  ItemSession items = harness.open();
  const Items first = items.run({program});
  ASSERT_THAT(types_of(first), ElementsAre("toolcell_checkpoint"));
  const Json call = only(items.run({acknowledgement_of(first)}), "function_call");

  ItemSession restarted = harness.open();
  const Items second = restarted.run(first + Items{program});
  ASSERT_THAT(types_of(second), ElementsAre("toolcell_checkpoint"));
  EXPECT_EQ(only(restarted.run({acknowledgement_of(second)}), "program_output")["result"], "outcome_unknown");

  const Json reply = {{"type", "function_call_output"}, {"call_id", call["call_id"]}, {"value", {1, 2}}};
  EXPECT_EQ(only(items.run({acknowledgement_of(items.run({reply}))}), "program_output")["result"], "[1,2]");
}

TEST(Continuous, ATimerFiresWhileACallIsOut) {
  const Harness harness;
  ItemSession items = harness.open();
  const char* race = "text(await Promise.race([tools.ask(), new Promise((go) => setTimeout(go, 1, 'late'))]))";
  const Items made = run_until(items, {program_in("continuous", race)}, "program_output");
  EXPECT_EQ(only(made, "toolcell.cancelled")["id"], only(made, "function_call")["call_id"]);
  EXPECT_EQ(only(made, "program_output")["result"], "late");
}

TEST(Continuous, AToolsLimitQueuesItsCallsButNeverHoldsUpAPause) {
  Harness harness;
  harness.host.add_client_tool({.name = "single", .callers = anyone, .max_running_calls = 1}, {});
  const char* code = "text(await Promise.all([tools.single(), tools.single()]))";
  ItemSession items = harness.open();
  Items made = items.run({program_in("continuous", code)});
  for (const char* output : {"a", "b"}) made = items.run({output_for(only(made, "function_call"), output)});
  EXPECT_EQ(only(made, "program_output")["result"], R"(["a","b"])");
  EXPECT_EQ(of_type(harness.open().run({program_item(code)}), "function_call").size(), 2U);
}

TEST(Continuous, OneCallOrTheWholeProgramCanBeCancelled) {
  const Harness harness;
  ItemSession items = harness.open();
  const Json first =
      only(items.run({program_in("continuous", "text(await tools.ask().catch((e) => e.code)); await tools.guarded()")}),
           "function_call");
  const Items next = items.run({{{"type", "toolcell.cancel"}, {"call_id", first["call_id"]}}});
  EXPECT_EQ(only(next, "toolcell.cancelled")["id"], first["call_id"]);
  const Items last = items.run({about_program("toolcell.cancel")});
  EXPECT_EQ(only(last, "toolcell.cancelled")["id"], only(next, "toolcell.request")["id"]);
  EXPECT_THAT(only(last, "program_output")["result"].get<std::string>(), HasSubstr("cancelled\nScript terminated"));
}

TEST(Stepped, ARaceTimesOutOnTheClientsClockWhileACallIsOut) {
  const Harness harness;
  ItemSession items = harness.open();
  const Items first = items.run({program_in("stepped", R"(const start = Date.now();
    text(await Promise.race([tools.note(), new Promise((go) => setTimeout(go, 864e5, "late"))]));
    text(Date.now() - start))")});
  const Json timer = only(first, "toolcell.paused")["timer"];
  const Items last = items.run({about_program("toolcell.step", {{"timer", timer["n"]}})});
  EXPECT_EQ(only(last, "toolcell.cancelled")["id"], only(first, "function_call")["call_id"]);
  EXPECT_EQ(only(last, "program_output")["result"], "late\n86400000");
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Stepped, AnySessionGoesOnAndAStaleOneSaysSo) {
  const Harness harness;
  const Json program = program_in("stepped", R"(
    text(await tools.guarded(7).catch((e) => e.code));
    text(await Promise.race([tools.guarded({}), tools.ask()])))");
  ItemSession stale = harness.open();
  const Items first = stale.run({program});
  const Json approval = {
      {"type", "toolcell.response"}, {"id", only(first, "toolcell.request")["id"]}, {"approve", true}};

  ItemSession other = harness.open();
  const Json approve = about_program("toolcell.step", {{"after", first.back()["checksum"]}, {"reply", approval}});
  EXPECT_EQ(only(other.run({approve}), "toolcell.error")["code"], "unknown_program");
  EXPECT_EQ(other.run(of_type(first, "toolcell_checkpoint") + Items{program}).back(), first.back());
  const Items second = other.run({approve});
  const Json call = only(second, "function_call");
  EXPECT_EQ(call["name"], "guarded");
  EXPECT_EQ(second.back()["waiting_for"].size(), 2U);

  const Json finish =
      about_program("toolcell.step", {{"after", second.back()["checksum"]}, {"reply", output_for(call, "paid")}});
  EXPECT_EQ(only(stale.run({finish}), "toolcell.error")["code"], "stale_program");
  EXPECT_THAT(stale.run({about_program("toolcell.release")}), IsEmpty());
  EXPECT_THAT(stale.session().cells(), IsEmpty());
  EXPECT_EQ(only(other.run({finish}), "program_output")["result"], "invalid_arguments\npaid");
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(ProgramItems, BadFieldsAreRefusedByName) {
  const Harness harness;
  ItemSession items = harness.open();
  items.run({program_in("stepped", "await tools.ask()")});
  const std::vector<std::pair<Json, const char*>> cases = {
      {program_in("steped", "1", {{"call_id", "1"}}), "`mode`"},
      {program_in("pausing", "1", {{"call_id", "2"}, {"acknowledge", "yes"}}), "`acknowledge`"},
      {program_in("pausing", "1", {{"call_id", "3"}, {"context", {{"metadata", 1}}}}), "`metadata`"},
      {about_program("toolcell.step"), "`timer`"},
      {about_program("toolcell.step", {{"timer", 1}, {"time", -1}}), "`time`"},
      {about_program("toolcell.step", {{"timer", 1}, {"after", 5}}), "`after`"},
  };
  for (const auto& [item, name] : cases)
    EXPECT_THAT(only(items.run({item}), "toolcell.error")["message"].get<std::string>(), HasSubstr(name));
}

TEST(ProgramItems, EveryEventHasTheCallersContext) {
  const Harness harness;
  std::vector<RequestContext> contexts;
  const Json context = {{"metadata", {{"user", "ann"}}}, {"traceparent", "00-parent"}};
  harness.open({.on_event = [&](const Event& event) { contexts.push_back(event.context); }})
      .run({program_in("pausing", "await tools.note()", {{"context", context}})});
  ASSERT_EQ(contexts.size(), 4U);
  for (const RequestContext& seen : contexts) {
    EXPECT_EQ(seen.caller_id, "call_p");
    EXPECT_EQ(seen.metadata, context["metadata"]);
    EXPECT_EQ(seen.traceparent, "00-parent");
  }
}

TEST(Program, RunsAndResumesWithoutItems) {
  const Harness harness;
  const std::string code = "text(await tools.ask(await tools.note({n: 1})))";
  std::vector<Checkpoint> checkpoints;
  const auto store = [&](Json checkpoint, const CheckpointStored& stored) {
    checkpoints.emplace_back(std::move(checkpoint));
    stored();
  };
  std::promise<ProgramRequest> asked;
  const auto on_request = [&](ProgramRequest made) { asked.set_value(std::move(made)); };
  Session first = harness.host.open_session();
  Program paused(first, {.id = "p", .code = code, .store_checkpoint = store, .on_request = on_request});
  paused.start();
  const ProgramRequest request = asked.get_future().get();
  EXPECT_EQ(request.tool->spec.name, "ask");
  EXPECT_EQ(std::get<ResultRequested>(request.body).arguments.text(), R"({"n":1})");

  std::promise<ProgramEnd> ended;
  const auto on_end = [&](ProgramEnd end) { ended.set_value(std::move(end)); };
  Session second = harness.host.open_session();
  EXPECT_THROW(Program(second, {.id = "p", .code = "1", .checkpoints = checkpoints}), ProgramError);
  Program resumed(second, {.id = "p", .code = code, .checkpoints = checkpoints, .on_end = on_end});
  resumed.start();
  resumed.reply({request.call_id, ToolResult(Json("yes"))});
  EXPECT_EQ(ended.get_future().get().observation.value_or(Observation()).text(), "yes");
  EXPECT_EQ(harness.notes().size(), 1U);
}

TEST(Program, ARequestThatTheHarnessFailsToTakeIsCancelled) {
  const Harness harness;
  Session session = harness.host.open_session();
  std::promise<ProgramEnd> ended;
  Program program(session, {.id = "p",
                            .code = "await tools.ask({}).catch((error) => text(error.code))",
                            .on_request = [](const ProgramRequest&) { throw std::runtime_error("the queue is down"); },
                            .on_end = [&](ProgramEnd end) { ended.set_value(std::move(end)); }});
  program.start();
  EXPECT_EQ(ended.get_future().get().observation.value_or(Observation()).text(), "cancelled");
}

TEST(Program, ThatFindsNoRoomToResumeIsNotSaidToHaveDiverged) {
  const Harness harness;
  const Json program = program_item("await tools.ask({})");
  const Items checkpoints = of_type(harness.open().run({program}), "toolcell_checkpoint");
  ItemSession full = harness.open({.cells = {.limits = {.live_cells = 0}}});
  EXPECT_EQ(only(full.run(checkpoints + Items{program}), "toolcell.error")["code"], "limit");
  EXPECT_EQ(only(full.run({program}), "toolcell.error")["code"], "repeated_call");
}

TEST(Program, ThatIsSteppedAndFindsNoRoomToStartCanBeSentAgain) {
  const Harness harness;
  ItemSession items = harness.open({.cells = {.limits = {.live_cells = 1}}});
  items.run({program_item("await tools.ask({})", "first")});
  const Json program = program_in("stepped", "text('ran')");
  EXPECT_EQ(only(items.run({program}), "toolcell.error")["code"], "limit");
  EXPECT_EQ(only(items.run({program_item("1", "pausing")}), "program_output")["status"], "incomplete");

  only(items.run({{{"type", "toolcell.cancel"}, {"call_id", "first"}}}), "program_output");
  EXPECT_EQ(only(items.run({program}), "program_output")["result"], "ran");
  EXPECT_EQ(only(items.run({program}), "toolcell.error")["code"], "repeated_call");
}

TEST(Program, ThatIsSteppedAndTooLongEnds) {
  const Harness harness;
  const Items answers = harness.open({.cells = {.limits = {.source_bytes = 4}}}).run({program_in("stepped", "12345")});
  EXPECT_THAT(only(answers, "program_output")["result"].get<std::string>(), HasSubstr("source_bytes"));
}

TEST(Program, WhatAHookThrowsIsReported) {
  std::promise<std::string> reported;
  const Host host({.on_diagnostic = [&](const Diagnostic& diagnostic) { reported.set_value(diagnostic.message); }});
  Session session = host.open_session();
  Program program(session,
                  {.id = "p", .code = "1", .on_end = [](const ProgramEnd&) { throw std::runtime_error("oops"); }});
  program.start();
  EXPECT_EQ(reported.get_future().get(), "a hook of the program p threw: oops");
}

}  // namespace
}  // namespace toolcell::testing
