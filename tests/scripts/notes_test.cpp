#include <gmock/gmock.h>

#include <toolcell/runtime.hpp>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;
using Cases = std::vector<std::pair<std::string, std::string>>;

void expect_notes(const Cases& cases, bool lenient) {
  for (const auto& [source, note] : cases) {
    EXPECT_THAT(run(source, {.lenient = lenient}).notes_text(), HasSubstr(note)) << source;
  }
}

TEST(Notes, SayWhatHappened) {
  expect_notes(
      {
          {"await tools.echo({})", "1 tool call ran, but nothing was printed"},
          {"tools.hang(); text('saved')", "#1 hang cancelled"},
          {"async function main() { text(await tools.hang()) } main()", "Await each call"},
          {"await tools.echo(1); await tools.fail(); await tools.echo(3)",
           R"(#1 echo succeeded: load("@1.1"), #2 fail failed.)"},
          {"Promise.reject(new Error('lost')); text(1)", "nothing handled it: Error: lost"},
          {"await tools.ecko({})", "no tool named ecko. Nearest: echo"},
          {"await new Promise(() => {})", "At line 1, column 1"},
          {std::string(39, '\n') + "await tools.echo({ cm: 'ls' );",
           "line 40, column 29:\nawait tools.echo({ cm: 'ls' );\n" + std::string(28, ' ') +
               "^\nNone of the script ran."},
      },
      false);
}

TEST(Hints, NameTheHabitInEitherMode) {
  const Cases cases = {
      {"const a = `echo ${PORT:-80}`;", "${PORT...} is JavaScript: write \\${"},
      {"const b = `🙂 cd ${HOME}/src`;", "${HOME...} is JavaScript"},
      {"text(await tools.echo(`${1}\ngrep -E '\\d+\\.js'`))", "line 2 loses the backslash of \\d"},
      {"await tools.echo(`sed 's/a/\\1/'`)", "write \\\\ to pass one on"},
      {"await tools.echo(`*** Begin Patch\n+Use \\`a\\`\n+Run `make` first\n*** End Patch`)",
       "backtick on line 3 closed"},
      {"await tools.echo(`echo `date``)", "backtick on line 1 closed the template literal"},
      {"await echo({})", "through `tools`: tools.echo(…)"},
      {"await functions.echo({})", "through `tools`: tools.echo(…)"},
      {"text('Customers:', 'Ann')", "text() prints one value"},
      {"text('a', 0, [1])", "text() prints one value"},
      {"const a = 6; a * 7", "last expression, pass it to text()"},
      {"(async () => { return 42 })()", "last expression"},
      {"const rows = [1]\nrows.map(String)", "last expression"},
      {"require('fs')", "require is not available"},
      {"import fs from 'fs'", "no modules to import"},
      {"import fs from 'fs'; return 1", "no modules to import"},
      {"await import('fs')", "no modules to import"},
      {"await fetch('x')", "only `tools` can reach the network"},
      {"Buffer.from('x')", "Uint8Array.fromBase64"},
      {"process.env.HOME", "process is not available"},
      {"git status", "not a shell command"},
      {"ls -la", "not a shell command"},
      {"const n: number = 1;", "TypeScript is not accepted"},
      {"const f = (a: string) => a", "TypeScript is not accepted"},
      {"interface A { a: 1 }", "TypeScript is not accepted"},
      {"text(load('k') as Row)", "TypeScript is not accepted"},
      {"Here it is:\n```js\ntext(1)\n```", "without a Markdown fence"},
      {"ALL_TOOLS.filter(t => t.includes('mail'))", "entry of ALL_TOOLS is an object"},
      {"text(tools.echo({}))", "An await is missing"},
      {"text(`got ${tools.echo({})}`)", "An await is missing"},
      {"const rows = tools.echo([]); rows.map(String)", "promise was used in place of its value"},
      {"const r = tools.echo({}); text(r.output.length)", "promise was used in place of its value"},
      {"await tools.echo([]).map(String)", "promise was used in place of its value"},
  };
  expect_notes(cases, false);
  expect_notes(cases, true);
}

TEST(Hints, KnowAShellsOrACiSystemsSubstitutions) {
  for (const std::string inside : {"PORT:-80",
                                   "PORT:=80",
                                   "PORT:?",
                                   "name:0:3",
                                   "#files[@]",
                                   "files[@]",
                                   "files[*]",
                                   "!name",
                                   "!files[@]",
                                   "@",
                                   "#",
                                   "?",
                                   "$",
                                   "f%.*",
                                   "f%%/*",
                                   "f##*/",
                                   "f/a/b",
                                   "f//a/b",
                                   "f^^",
                                   "f,,",
                                   "PORT-80",
                                   "1:-x",
                                   "env:PATH",
                                   "var.region",
                                   "project.version",
                                   "CI_COMMIT_SHA",
                                   "{ github.sha }",
                                   "{ secrets.TOKEN }",
                                   "{ matrix }",
                                   "{ a == 'b' }",
                                   "HOME"}) {
    EXPECT_THAT(run("await tools.echo(`run ${" + inside + "} now`)").notes_text(),
                HasSubstr(R"(write \${ to pass it on)"))
        << inside;
  }
  EXPECT_THAT(run("String.raw`${HOME}`").notes_text(), HasSubstr(R"(under String.raw ${"$"}{)"));
}

TEST(Hints, NameEverySlipAtOnce) {
  const std::string source = R"(const fs = require("fs");
    const rows = await echo({ cmd: `cd ${HOME} && echo ${PORT:-80}` });
    console.log(await tools.ecko(rows));
    return rows;)";
  EXPECT_THAT(run(source).notes_text(),
              AllOf(HasSubstr("${HOME...} and ${PORT...} are JavaScript"), HasSubstr("require is not available"),
                    HasSubstr("tools.echo(…)"), HasSubstr("console is not available"), HasSubstr("no tool named ecko"),
                    HasSubstr("cannot return")));
  EXPECT_THAT(run(source, {.lenient = true}).notes_text(),
              AllOf(HasSubstr("require is not"), Not(HasSubstr("console is not")), Not(HasSubstr("cannot return"))));
}

TEST(Hints, LeaveAloneTheNamesThatAScriptBinds) {
  EXPECT_THAT(run("const { path } = { path: 'a' }, fetch = (URL) => `${URL}`; function echo() {}\n"
                  "fetch(path.trim()); echo(); typeof process; `${{ a: 1 }.a} ${JSON.stringify(1)}`; null.x")
                  .notes,
              SizeIs(1));
}

TEST(Hints, KnowAVariableOfAnEarlierScript) {
  for (const std::string earlier : {"const orders = 1", "let { page, orders } = {}", "globalThis.orders = 1"}) {
    EXPECT_THAT(
        run_all({earlier, "text(1)", "text(`${orders}`)"}).notes_text(),
        HasSubstr(
            "orders was a variable of an earlier script, and each script starts afresh: pass values on with store"));
  }
  EXPECT_THAT(run_all({"const orders = await tools.echo([1])", "text(orders)"}).notes_text(),
              HasSubstr(R"(load("@1") lists)"));
  EXPECT_THAT(run_all({"const orders = 1", "{ const orders = 1 } text(orders)"}).notes, SizeIs(1));
  EXPECT_THAT(run_all({"text({ orders: 1 })", "text(orders)"}).notes, SizeIs(1));
}

TEST(Notes, ReportAFailureThatTheScriptEndedTooSoonToSee) {
  // Each answer comes before that to the next question, and the script never waits in between.
  const Observation seen = run("tools.fail(); for (let i = 0; i < 20; i++) load('key'); text('done')");
  EXPECT_THAT(seen.notes_text(), StartsWith("[toolcell] #1 fail was not awaited, and failed: no\n"));
}

TEST(Notes, NeverSayThatACallWhichRanHasFailed) {
  const auto throwing = [](const ToolError& error) {
    return [error](const std::string&) -> std::string { throw ToolError(error); };
  };
  const Setting setting{.tools = {{"pay", throwing(ToolError("bad", call_error::invalid_result)
                                                       .with_details(JsonText::adopt(R"({"result":{"id":7}})")))},
                                  {"slow", throwing(ToolError("late", "mcp_timeout"))}}};
  EXPECT_THAT(run("await tools.pay()", setting).notes_text(),
              HasSubstr(R"(#1 pay ran but gave an invalid result: load("@1.1").result.)"));
  EXPECT_EQ(run_all({"await tools.pay()", R"(text(load("@1.1").result))"}, setting).text(), R"({"id":7})");
  EXPECT_EQ(run("await tools.pay().catch((error) => text([error.code, error.result]))", setting).text(),
            R"(["invalid_result",{"id":7}])");
  EXPECT_THAT(run("await tools.slow()", setting).notes_text(),
              HasSubstr("#1 slow got no answer. A call that got no answer may have"));
}

TEST(Notes, NameACommandThatIsStillRunningUnlessItsIdWasPrinted) {
  const Setting setting{.tools = {{"exec_command", giving(R"({"output":"\"session_id\":7 14821","session_id":4821})")},
                                  {"write_stdin", giving(R"({"output":"","exit_code":0})")}}};
  const std::string start = "const run = await tools.exec_command({});";
  EXPECT_EQ(run(start + "text(run.output)", setting).notes_text(),
            "[toolcell] A command is still running: read on with tools.write_stdin({session_id: 4821}).");
  EXPECT_THAT(run(start + "text(run)", setting).notes, IsEmpty());
  EXPECT_THAT(run(start + "text(run.session_id)", setting).notes, IsEmpty());
  EXPECT_EQ(run(start + "text('step 4821')", setting).notes.size(), 1U);
  EXPECT_THAT(run(start + "text((await tools.write_stdin({ session_id: run.session_id })).exit_code)", setting).notes,
              IsEmpty());
}

TEST(Notes, IncludeThoseOfTheHarness) {
  CellRequest request{.source = "text(1)"};
  request.hooks.closing_notes = [](const std::string& cell_id) {
    return std::vector{"Cell " + cell_id + " left job 9."};
  };
  EXPECT_EQ(Runtime().open_session().exec(request).notes_text(), "[toolcell] Cell 1 left job 9.");
}

TEST(Notes, ShortenTheLongestRatherThanLoseTheLast) {
  const std::string text = Observation{.notes = {std::string(1024, 'a'), std::string(1024, 'b'), "last"}}.notes_text();
  EXPECT_LE(text.size(), 2048);
  EXPECT_THAT(text, ::testing::EndsWith("b\nlast"));
}

TEST(Notes, ReadOnlyTheStartOfALargeScriptOrResult) {
  const std::string padding(mebibyte, 'x');
  const Setting setting{.tools = {{"dump", giving(R"({"early":")" + padding + R"(","late":1})")}}};
  const std::string source =
      "await tools.dump(); throw new Error('y'.repeat(2 ** 20)); require('fs'); /* " + padding + " */ fetch('a')";
  EXPECT_THAT(run(source, setting).notes_text(),
              AllOf(HasSubstr("require is not available"), Not(HasSubstr("fetch is not")), HasSubstr("early: string"),
                    Not(HasSubstr("late:"))));
}

TEST(Hints, NameWhatOnlyLenientModeAccepts) {
  expect_notes({{"console.log(1)", "print with text(value)"},
                {"btoa('hi')", "bytes.toBase64()"},
                {"return { total: 3 };", "cannot return at its top level"},
                {"```js\ntext(1);\n```", "without a Markdown fence"},
                {"```js\ntext(`a b`);\n```", "without a Markdown fence"},
                {"async () => { return 1; }", "function that did not run"},
                {"// Why.\nasync function main() { text(1) }", "function that did not run"}},
               false);
}

TEST(Hints, StayAwayFromOtherScripts) {
  for (const std::string source : {"", "text(await tools.echo(String.raw`\\d ${1} \\d`))",
                                   R"(text(await tools.echo(`\\d \n \$ ${/\d`/}`)) // `\d`)", "function f() {} f()",
                                   "(async () => {})()", "[1, 2].forEach(text); new Map([[1, 2]]).forEach(text)",
                                   "let a; a = 1", "text(await Promise.allSettled([tools.fail()]))"}) {
    EXPECT_THAT(run(source).notes, IsEmpty()) << source;
  }
  // These get the place, and nothing more.
  for (const std::string source : {"nope", "null.x", "const git = {}; git.x.y", "text({a: 1}.includes(1))",
                                   "`${null.x}`", "const p = `*** Begin Patch\n*** End Patch`; p.x.y"}) {
    EXPECT_THAT(run(source).notes, SizeIs(1)) << source;
  }
  EXPECT_THAT(run("const v = (ok ? a : b;").notes, SizeIs(2));
  EXPECT_THAT(run("```js\nnull.x\n```", {.lenient = true}).notes, SizeIs(1));
}

TEST(Notes, RepeatAnErrorThatTheBudgetCut) {
  const Observation seen =
      run("image('data:x'); text('x'.repeat(999)); throw new Error('late')", {.max_output_tokens = 20});
  EXPECT_THAT(seen.notes_text(), HasSubstr("cut the error, which starts: Error: late"));
}

TEST(Values, ALargeResultArrivesWhole) {
  const auto dump = [](const std::string&) { return '"' + std::string(20'000'000, 'x') + '"'; };
  EXPECT_EQ(run("text((await tools.dump()).length)", {.tools = {{"dump", dump}}}).text(), "20000000");
}

TEST(Values, WhatJsonCannotCarryGivesAnErrorThatCanBeCaught) {
  const auto caught = [](const std::string& code) { return run("try { " + code + " } catch (e) { text(e) }").text(); };
  EXPECT_THAT(caught("let v = {}; for (let i = 0; i < 500; i++) v = { v }; await tools.echo(v)"),
              HasSubstr("127 levels"));
  EXPECT_THAT(caught("const a = {}; a.self = a; await tools.echo(a)"), HasSubstr("property 'self' closes the circle"));
  EXPECT_THAT(caught("await tools.echo({id: 1n})"), StartsWith("TypeError: "));
}

}  // namespace
}  // namespace toolcell::testing
