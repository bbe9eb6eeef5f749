#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/file.hpp"
#include "harness.hpp"
#include "programs/checkpoint.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Items checkpoints_in(const Items& items) { return of_type(items, "toolcell_checkpoint"); }

std::string result_in(const Items& items) { return only(items, "program_output")["result"]; }

std::string result_of(const std::string& code) { return result_in(Harness().open().run({program_item(code)})); }

TEST(Programs, HaveNothingThatAReplayWouldLack) {
  EXPECT_EQ(result_of("text([typeof store, typeof load, typeof WeakRef, typeof FinalizationRegistry].join())"),
            "undefined,undefined,undefined,undefined");
  Harness harness;
  harness.host.add_client_tool({.name = "for_scripts"}, {});
  const Json program = program_item("text(ALL_TOOLS.map((tool) => tool.name)); text('for_scripts' in tools)");
  EXPECT_EQ(result_in(harness.open({.tool_search = true}).run({program})), "[\"note\",\"guarded\",\"ask\"]\nfalse");
}

TEST(Programs, TheClockMovesOnlyAtDeliveries) {
  EXPECT_EQ(result_of(R"(
    const format = new Intl.DateTimeFormat("en", {second: "numeric", fractionalSecondDigits: 3});
    const start = Date.now();
    for (let i = 0; i < 3e7; i++);
    text(Date.now() === start && +new Date() === start && format.format() === format.format(start));
    await new Promise((go) => setTimeout(go, 20));
    text(Date.now() - start >= 20))"),
            "true\ntrue");
}

TEST(Programs, AFailureKeepsTheOutputSoFar) {
  const Json output =
      only(Harness().open().run({program_item("text({a: 1}); image('data:image/png;base64,AA=='); null.x")}),
           "program_output");
  EXPECT_EQ(output["status"], "incomplete");
  EXPECT_THAT(output["result"].get<std::string>(), StartsWith("{\"a\":1}\nScript error:\nTypeError"));
  EXPECT_EQ(output["media"][0]["image_url"], "data:image/png;base64,AA==");
}

TEST(Programs, APauseLastsUntilAllItsOutputsHaveComeAndKeepsTheirOrder) {
  const Harness harness;
  ItemSession items = harness.open();
  const Items paused =
      items.run({program_item("setTimeout(() => tools.note(), 0); const both = [tools.ask(), tools.ask()];"
                              "text(await Promise.race(both)); text(await Promise.all(both))")});
  const Items calls = of_type(paused, "function_call");
  ASSERT_EQ(calls.size(), 2U);
  EXPECT_EQ(paused.front()["type"], "toolcell_checkpoint");
  EXPECT_EQ(paused.back()["waiting_for"], Json::array({calls[0]["call_id"], calls[1]["call_id"]}));
  EXPECT_THAT(items.run({output_for(calls[1], "b")}), IsEmpty());
  EXPECT_THAT(harness.notes(), IsEmpty());
  EXPECT_EQ(result_in(items.run({output_for(calls[0], "a")})), "b\n[\"a\",\"b\"]");
}

TEST(Programs, PausesDoNotStarveATimer) {
  const Harness harness;
  ItemSession items = harness.open();
  Items made = items.run(
      {program_item("let due; setTimeout(() => due = true, 5); while (!due) await tools.ask(); text('out')")});
  while (of_type(made, "program_output").empty()) made = items.run({output_for(only(made, "function_call"), "")});
  EXPECT_EQ(result_in(made), "out");
}

TEST(Programs, AnOutputIsParsedOnlyIfTheToolDeclaresASchema) {
  Harness harness;
  harness.host.add_client_tool({.name = "typed", .output_schema = {{"type", "integer"}}, .callers = anyone}, {});
  harness.host.add_client_tool({.name = "free", .kind = ToolKind::freeform, .callers = anyone}, {});
  ItemSession items = harness.open();
  const Items made =
      items.run({program_item("text(await Promise.all([tools.ask(), tools.typed(), "
                              "tools.typed().catch((e) => e.code), tools.free('x')]))")});
  const Items calls = of_type(made, "function_call");
  const Json custom = only(made, "custom_tool_call");
  EXPECT_EQ(custom["input"], "x");
  EXPECT_EQ(result_in(items.run({output_for(calls.at(0), "1"), output_for(calls.at(1), "2"),
                                 output_for(calls.at(2), ""), output_for(custom, "4")})),
            R"(["1",2,"invalid_result","4"])");
}

/// A program that has run a tool, and paused.
class Paused : public ::testing::Test {
 protected:
  Items resume(const Items& given, const Json& item) const { return harness.open().run(given + Items{item}); }

  std::string refusal_of(const Items& given, const Json& item) const {
    const Items made = resume(given, item);
    EXPECT_EQ(made, of_type(made, "toolcell.error"));
    EXPECT_EQ(harness.notes().size(), 1U);
    return made.at(made.size() - 1)["code"];
  }

  Harness harness;
  Json program = program_item(
      "const sent = {r: Math.random(), t: Date.now()}; await tools.note(sent);"
      "text(await tools.ask(sent)); await tools.note(sent)");
  Items before = harness.open().run({program});
  Items checkpoints = checkpoints_in(before);
  Json call = only(before, "function_call");
};

TEST_F(Paused, GoesOnElsewhereWithoutRepeatingACall) {
  EXPECT_EQ(resume(checkpoints, program), (Items{call, before.back()}));
  const Items after = harness.open().run(checkpoints + Items{program, call, output_for(call, "yes")});
  EXPECT_EQ(result_in(after), "yes");
  EXPECT_THAT(of_type(after, "function_call"), IsEmpty());
  const Json sent = parse_json(call["arguments"].get<std::string>());
  EXPECT_THAT(harness.notes(), ElementsAre(sent, sent));

  EXPECT_EQ(resume(checkpoints + checkpoints_in(after), program), of_type(after, "program_output"));
  EXPECT_EQ(harness.notes().size(), 2U);
}

TEST_F(Paused, SurvivesAStoreThatReordersAndRepeats) {
  Items stored;
  for (const Json& checkpoint : checkpoints + checkpoints)
    stored.insert(stored.begin(), parse_json(nlohmann::json(checkpoint).dump(2)));
  EXPECT_EQ(only(resume(stored, program), "function_call"), call);
}

TEST_F(Paused, NewerCheckpointsReplaceACopyThatIsStillHere) {
  ItemSession stale = harness.open();
  stale.run(checkpoints + Items{program});
  const Items after = harness.open().run(checkpoints + Items{program, output_for(call, "yes")});
  EXPECT_EQ(result_in(stale.run(checkpoints + checkpoints_in(after) + Items{program, output_for(call, "yes")})), "yes");
  EXPECT_EQ(only(stale.run({program}), "toolcell.error")["code"], "repeated_call");
  EXPECT_EQ(harness.notes().size(), 2U);
}

TEST_F(Paused, ACallThatWasCutOffIsNotRunAgain) {
  const Items made = resume({checkpoints.front()}, program);
  EXPECT_THAT(result_in(made), HasSubstr("may or may not have taken effect"));
  EXPECT_EQ(only(made, "toolcell_checkpoint")["entries"][0]["code"], "outcome_unknown");
  EXPECT_EQ(harness.notes().size(), 1U);
}

TEST_F(Paused, AnythingButItsOwnHistoryIsRefused) {
  ASSERT_EQ(checkpoints.size(), 3U);
  EXPECT_EQ(refusal_of(checkpoints, program_item("await tools.note()")), "changed_code");
  EXPECT_EQ(refusal_of({checkpoints[0], checkpoints[2]}, program), "bad_checkpoint");
  EXPECT_EQ(refusal_of({checkpoints[1]}, program), "bad_checkpoint");
  const Json elsewhere = checkpoints_in(Harness().open().run({program})).at(1);
  EXPECT_EQ(refusal_of({checkpoints[0], elsewhere}, program), "bad_checkpoint");
  EXPECT_EQ(refusal_of(checkpoints + Items{elsewhere}, program), "bad_checkpoint");
  for (const char* name : {"call_id", "sequence", "previous", "entries", "checksum", "version"}) {
    Items damaged = {checkpoints[0]};
    damaged[0][name] = "x";
    EXPECT_EQ(refusal_of(damaged, program), "bad_checkpoint") << name;
  }
  Items newer = checkpoints;
  newer[2]["version"] = 2;
  EXPECT_EQ(refusal_of(newer, program), "newer_checkpoint");
  const Items moved = harness.open({.cells = {.time_zone = "Asia/Tokyo"}}).run(checkpoints + Items{program});
  EXPECT_EQ(only(moved, "toolcell.error")["code"], "changed_settings");
}

TEST_F(Paused, DoesNotStartAfreshAfterARefusal) {
  ItemSession items = harness.open();
  items.run({checkpoints.back(), program});
  EXPECT_EQ(only(items.run({program}), "toolcell.error")["code"], "repeated_call");
  EXPECT_EQ(harness.notes().size(), 1U);
}

TEST(Programs, ADivergingCallStopsAllBeforeAnyIsDispatched) {
  for (const char* code : {"tools.note({}); tools.note({other: 1}); await tools.ask()",
                           "tools.note({}); await tools.ask({})", "await tools.note({})", "tools.note({})"}) {
    programs::Journal journal("call_p");
    journal.record(
        {.code_digest = programs::digest(code), .time_zone = "UTC", .locale = "en-US", .tools = {"note", "ask"}});
    journal.record(1, {"note", programs::digest("{}")});
    journal.record(2, {"note", programs::digest("{}")});
    const Harness harness;
    const Items made = harness.open().run({journal.checkpoint().value_or(nullptr), program_item(code)});
    EXPECT_EQ(only(made, "toolcell.error")["code"], "diverged") << code;
    EXPECT_EQ(made.size(), 1U);
    EXPECT_THAT(harness.notes(), IsEmpty());
  }
}

TEST(Programs, AnApprovalOutlivesItsProcessAndIsAskedOnce) {
  Harness harness;
  harness.host.add_client_tool({.name = "pay", .callers = anyone, .require_approval = true}, {});
  const Json program = program_item("await tools.guarded({}); text(await tools.pay({}))");
  Items kept;
  Items replies;
  const auto go_on = [&] {
    const Items made = harness.open().run(kept + Items{program} + replies);
    kept = kept + checkpoints_in(made);
    return made;
  };
  for (const char* tool : {"guarded", "pay"}) {
    const Json request = only(go_on(), "toolcell.request");
    EXPECT_EQ(request["tool"], tool);
    EXPECT_EQ(request["caller"]["caller_id"], "call_p");
    replies = {{{"type", "toolcell.response"}, {"id", request["id"]}, {"approve", true}}};
  }
  replies = {output_for(only(go_on(), "function_call"), "paid")};
  EXPECT_EQ(result_in(go_on()), "paid");
  EXPECT_EQ(harness.notes().size(), 1U);
}

TEST(Programs, NoToolStartsIfItsCheckpointCannotBeStored) {
  const Harness harness;
  const auto full_disk = [](const Json&) -> bool { throw std::runtime_error("no space"); };
  const Items made =
      harness.open({}, {.on_item = full_disk}).run({program_item("for (;;) await tools.note().catch(() => {})")});
  EXPECT_EQ(only(made, "toolcell.error")["message"], "on_item threw: no space");
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Programs, AnInterruptionEndsAPause) {
  const Harness harness;
  ItemSession items = harness.open();
  items.run({program_item("text('so far'); await tools.ask()")});
  items.interrupt();
  EXPECT_THAT(result_in(items.run({})), StartsWith("so far\nScript terminated"));
}

TEST(Programs, AStoredVersionOneCheckpointStillResumes) {
  const Json stored = parse_json(read_file(TOOLCELL_SOURCE_DIR "/tests/items/checkpoint_v1.json", 1 << 20));
  const Harness harness;
  EXPECT_EQ(result_in(harness.open().run(stored["items"])), stored["result"].get<std::string>());
  EXPECT_THAT(harness.notes(), IsEmpty());
}

TEST(Programs, OneThatPassedOnARoundedIntegerInRelease01StillResumes) {
  const Json stored = parse_json(read_file(TOOLCELL_SOURCE_DIR "/tests/items/checkpoint_v1_rounded_id.json", 1 << 20));
  const Harness harness;
  const Tool lookup =
      client_tool({.name = "lookup", .output_schema = Json::object(), .callers = {.program = true}}, {});
  EXPECT_EQ(result_in(harness.open({.tools = {lookup}}).run(stored)), "found");
}

}  // namespace
}  // namespace toolcell::testing
