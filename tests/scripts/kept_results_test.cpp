#include <gmock/gmock.h>

#include <toolcell/runtime.hpp>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(KeptResults, OutliveAFailure) {
  int charges = 0;
  const Setting setting{.tools = {{"charge", [&](const std::string&) { return ++charges, R"({"receipt":"r_77"})"; }}}};
  const std::string failing = "const paid = await tools.charge({}); text(paid.receipt_id.toUpperCase())";
  EXPECT_EQ(run_all({failing, R"(text(load("@1.1").receipt))"}, setting).text(), "r_77");
  EXPECT_EQ(charges, 1);
  EXPECT_THAT(run(failing, setting).notes_text(), HasSubstr(R"(#1 charge succeeded: load("@1.1"))"));
}

TEST(KeptResults, OutliveAKill) {
  const Setting setting{.limits = {.cpu_time = std::chrono::milliseconds(200)}};
  EXPECT_THAT(run("await tools.echo('paid'); for (;;);", setting).notes_text(), HasSubstr(R"(load("@1.1"))"));

  const Runtime runtime;
  RawSession session = runtime.open_session();
  CellRequest request{"await tools.echo('paid'); yield_control(); for (;;);", tool_directory({{"echo"}})};
  request.hooks.on_call = [&](const ToolCall& call) { runtime.resume(call.call_id, call.arguments); };
  EXPECT_THAT(session.terminate(session.exec(request).cell_id).notes_text(), HasSubstr(R"(load("@1.1"))"));
  EXPECT_EQ(session.exec({R"(text(load("@1.1")))"}).text(), "paid");
  EXPECT_EQ(session.export_store().text(), "{}");
  EXPECT_EQ(runtime.open_session().exec({R"(text(load("@1.1")))"}).text(), "undefined");
}

TEST(KeptResults, AreAllReachedFromAShortNoteAfterAThousandCalls) {
  const std::string failing =
      "await tools.pay({ cents: 5 }); await tools.fail().catch(() => {});"
      "for (let id = 0; id < 1000; id++) await tools.echo({ id }); null.x";
  const Setting setting{.tools = {{"pay", giving(R"("r_1")")}}};
  const Observation seen = run(failing, setting);
  EXPECT_LT(seen.notes_text().size(), 1024);
  EXPECT_THAT(seen.notes_text(),
              AllOf(HasSubstr("1001 succeeded, 1 failed"), HasSubstr(R"(#1 pay succeeded: load("@1.1"))"),
                    HasSubstr("#2 fail failed"), HasSubstr(R"(load("@1") lists every call)")));
  EXPECT_EQ(run_all({failing, R"(const calls = load("@1"); text([calls.length, calls[0], calls[1], load("@1.503")]))"},
                    setting)
                .text(),
            R"([1002,{"call":1,"status":"succeeded","tool":"pay","arguments":{"cents":5},"result":"r_1"},)"
            R"({"call":2,"status":"failed","tool":"fail","error":"no"},{"id":500}])");
}

TEST(KeptResults, ThatAreNotJsonAreLoadedAsStrings) {
  const Setting setting{.tools = {{"prose", giving(R"(paid, "r_1)")}, {"half_an_emoji", giving(R"(["\ud83d"])")}}};
  const std::string calling = "await tools.prose().catch(() => {}); await tools.half_an_emoji(); await tools.echo(3)";
  EXPECT_EQ(run_all({calling, R"(text(load("@1").map((call) => call.result)))"}, setting).text(),
            R"(["paid, \"r_1",["\ud83d"],3])");
  EXPECT_EQ(run_all({calling, R"(text(load("@1.1")); text(load("@1.1.exact")))"}, setting).text(),
            "paid, \"r_1\npaid, \"r_1");
}

TEST(KeptResults, IncludeTheOutputThatABudgetCut) {
  const std::string printing = "for (let i = 0; i < 5000; i++) text(`row \"${i}\"`)";
  const Setting setting{.max_output_tokens = 100};
  EXPECT_THAT(run(printing, setting).notes_text(),
              HasSubstr(R"(load("@1.output") has it as a string of 53889 bytes.)"));
  EXPECT_EQ(run_all({printing, R"(text(load("@1.output").split("\n")[2500]))"}, setting).text(), R"(row "2500")");
  EXPECT_EQ(run_all({"image('data:x');" + printing, R"(text(load("@1.output").length))"}, setting).text(), "53889");
  EXPECT_EQ(run_all({"text('a'.repeat(500)); yield_control(); text('b'.repeat(600))",
                     R"(text([load("@1.output").length, load("@1.output2").length]))"},
                    setting)
                .text(),
            "[500,600]");
  EXPECT_THAT(run("text('x'.repeat(400))", setting).notes, IsEmpty());
  EXPECT_THAT(run("text('x'.repeat(2 ** 20 + 9))", setting).notes_text(), HasSubstr("without 9 from its middle"));
}

TEST(KeptResults, SayWhatWasTooLargeToKeep) {
  const Setting setting{.max_output_tokens = 100, .limits = {.kept_bytes = 10'000}};
  EXPECT_THAT(
      run("(await tools.echo({ rows: ['x'.repeat(20000)] })).data.x", setting).notes_text(),
      AllOf(HasSubstr("#1 echo succeeded (not kept)"), HasSubstr("1 result was too large to keep (limits.kept_bytes)"),
            HasSubstr("rows: string[]"), Not(HasSubstr("load("))));
  EXPECT_THAT(run("text('x'.repeat(20000))", setting).notes_text(), HasSubstr("too large to keep"));
  EXPECT_EQ(run_all({"await tools.echo(1)", R"(text(load("@1.1")))"}, {.limits = {.kept_bytes = 0}}).text(),
            "undefined");
}

TEST(KeptResults, LoseTheOldestScriptsFirstAndOfThoseTheLargest) {
  const Setting setting{.limits = {.kept_bytes = 10'000}};
  const std::string large = "await tools.echo('x'.repeat(4000));";
  const std::string report = R"(text(["@1.1", "@1.2", "@1.3", "@1.4", "@2.1"].map((key) => +!!load(key)).join("")))";
  EXPECT_EQ(run_all({"await tools.echo('receipt');" + large + large + large, report}, setting).text(), "10110");
  const Observation seen = run_all({large + large, large, report}, setting);
  EXPECT_EQ(seen.text(), "01001");
  EXPECT_THAT(seen.notes_text(), HasSubstr("nothing is kept under that key"));
  EXPECT_EQ(run_all({large + large + large, R"(text(load("@1").map((call) => call.status)))"}, setting).text(),
            R"(["unknown","succeeded","succeeded"])");
}

TEST(KeptResults, AreLoadedWithinTheLimitOfAValue) {
  const std::string report = R"(text(load("@1.2").length); try { load("@1"); } catch (e) { text(`${e.code}: ${e}`); })";
  EXPECT_THAT(run_all({"for (const n of [600, 601]) await tools.echo('x'.repeat(n))", report},
                      {.limits = {.value_bytes = 1000}})
                  .text(),
              AllOf(HasSubstr("601\nlimit: "), HasSubstr("limits.value_bytes")));
}

TEST(KeptResults, AreReadOnlyAndYieldToAStoredKey) {
  EXPECT_EQ(run_all({"await tools.echo([1])", R"(load("@1.1").push(2); text(load("@1.1")))"}).text(), "[1]");
  EXPECT_EQ(run_all({R"(store("@2.1", "mine"))", "await tools.echo(1)", R"(text(load("@2.1")))"}).text(), "mine");
  EXPECT_EQ(run_all({"await tools.echo(1)", R"(text(["@", "@1.", "@1.0", "@1.1x", "@01.1", "@1.output"].some(load)))"})
                .text(),
            "false");
}

}  // namespace
}  // namespace toolcell::testing
