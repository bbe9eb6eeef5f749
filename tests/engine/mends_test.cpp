// Where a cell does better than Codex's, and the limits that it applies itself.

#include <gmock/gmock.h>

#include "rig.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::SizeIs;

TEST(Errors, AreRealYetPrintAsTheirString) {
  EXPECT_EQ(run(R"(const e = await tools.fail().catch((e) => e);
                   text([e instanceof Error, e.message, String(e), e, e.includes("o"), e.tool, e.callId, e.code]);
                   text(e); text(e.stack))"),
            "[true,\"no\",\"no\",\"no\",true,\"fail\",\"call_1\",\"denied\"]|no|Error: no\n    at exec_main.mjs:1:23");
  EXPECT_EQ(run("try { setTimeout(1) } catch (e) { text(e instanceof Error); text(e) }"),
            "true|setTimeout expects a function callback");
}

TEST(Errors, HaveTheirCauseAndPlace) {
  Rig rig;
  EXPECT_EQ(rig.run("\n  await tools.fail()"), "! no");
  EXPECT_EQ(rig.end.cause, Cause::tool);
  EXPECT_EQ(rig.end.location->line, 2);
  rig.run("throw new Error('no')");
  EXPECT_EQ(rig.end.cause, Cause::script);
  rig.run("import 'fs'");
  EXPECT_EQ(rig.end.cause, Cause::syntax);
}

TEST(Errors, AThrownObjectShowsAsJson) {
  EXPECT_EQ(run("throw {status: 404}"), R"(! {"status":404})");
  EXPECT_EQ(run("throw {toString: () => 'own'}"), "! own");
  EXPECT_EQ(run("throw Object.assign(() => {}, {stack: 'kept'})"), "! kept");
  EXPECT_EQ(run("throw {get stack() { throw 1 }}"), "! ");
}

TEST(Text, ShowsErrorsMapsAndSets) {
  EXPECT_EQ(run("text(new TypeError('a', {cause: 1})); text([new Map([['k', new Set([1])]]), new Map([[2, 3]])])"),
            R"({"name":"TypeError","message":"a","cause":1}|[{"k":[1]},[[2,3]]])");
  EXPECT_EQ(run("const map = new Map(); map.set('self', map); text(map)"), "{}");
}

TEST(Text, LoneSurrogatesBecomeReplacementCharacters) {
  Rig rig;
  EXPECT_EQ(rig.run(R"(const cut = "a\ud83d"; text(cut); text([cut]); store("k", cut);
                       text(await tools.echo(cut) === "a\ufffd" && load("k") === "a\ufffd"); throw cut)"),
            "a\ufffd|[\"a\\ud83d\"]|true|! a\ufffd");
}

TEST(Text, LeavesOutMcpContentThatRepeatsTheStructuredResult) {
  const std::string result =
      R"(const r = {content: [{type: "text", text: '{"b": 2.0, "a": 1}'}], structuredContent: {a: 1, b: 2}};)";
  EXPECT_EQ(run(result + "text(await tools.mcp(r))"), R"({"structuredContent":{"a":1,"b":2}})");
  const std::string whole = run(result + "text(r)");
  EXPECT_EQ(run(result + "text(await tools.echo(r))"), whole);
  EXPECT_EQ(run(result + "text({...await tools.mcp(r)})"), whole);
  for (const std::string change : {"r.isError = true;", "r.structuredContent.a = 0;"}) {
    const std::string changed = result + change;
    EXPECT_EQ(run(changed + "text(await tools.mcp(r))"), run(changed + "text(r)"));
  }
}

TEST(Ending, AScriptThatNothingCanWakeFails) {
  Rig rig;
  rig.run("await tools.echo();\nclearTimeout(setTimeout(() => {}));\nawait new Promise(() => {})");
  EXPECT_EQ(rig.end.cause, Cause::stalled);
  EXPECT_EQ(rig.end.location->line, 3);
}

TEST(Ending, ACallInTheLastStatementReachesTheHost) {
  Rig rig;
  EXPECT_EQ(rig.run("tools.echo(1).then(text)"), "");
  EXPECT_THAT(rig.calls, SizeIs(1));
}

TEST(Ending, OnlyRejectionsThatStayUnhandledAreReported) {
  Rig rig;
  rig.run("const late = Promise.reject('late'); Promise.reject('lost'); await tools.echo(); late.catch(() => {})");
  EXPECT_THAT(rig.end.unhandled_rejections, ElementsAre("lost"));
  const std::string many = "const all = Array.from({length: 300}, () => Promise.reject(1));";
  rig.run(many + "await Promise.allSettled(all)");
  EXPECT_THAT(rig.end.unhandled_rejections, SizeIs(0));
  rig.run(many + "await Promise.allSettled(all.slice(0, -1))");
  EXPECT_THAT(rig.end.unhandled_rejections, SizeIs(1));
}

TEST(Limits, AllowTheirAmountAndNoMore) {
  struct Case {
    std::string member;
    /// A function that uses `n` of something, of which 4 are allowed.
    std::string use;
  };
  for (const auto& [member, use] :
       std::vector<Case>{{"value_bytes", "(n) => store('k', 'x'.repeat(n + 14))"},
                         {"value_depth", "(n) => tools.echo(JSON.parse('['.repeat(n) + ']'.repeat(n)))"},
                         {"calls", "async (n) => { while (n--) await tools.echo() }"},
                         {"unanswered_bytes", "(n) => [tools.echo('x'.repeat(12)), tools.echo('x'.repeat(n + 10))]"},
                         {"timers", "(n) => { while (n--) setTimeout(() => {}) }"}}) {
    Rig rig;
    rig.limits = {.value_bytes = 20, .value_depth = 4, .calls = 4, .unanswered_bytes = 30, .timers = 4};
    const std::string call = "await (" + use + ")";
    EXPECT_EQ(rig.run(call + "(4)"), "") << member;
    EXPECT_THAT(rig.run(call + "(5)"), EndsWith("(limits." + member + ")"));
    EXPECT_EQ(rig.end.cause, Cause::limit);
    EXPECT_EQ(rig.run("try { " + call + "(5) } catch (e) { text(e.code) }"), "limit");
  }
}

}  // namespace
}  // namespace toolcell::testing
