#include <gmock/gmock.h>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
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
          {"await tools.echo(1); await tools.fail(); await tools.echo(3)", "#1 echo succeeded, #2 fail failed."},
          {"Promise.reject(new Error('lost')); text(1)", "nothing handled it: Error: lost"},
          {"await tools.ecko({})", "no tool named ecko. Nearest: echo"},
          {"await new Promise(() => {})", "At line 1, column 1"},
          {std::string(39, '\n') + "await tools.run({ cmd: 'ls' );",
           "line 40, column 29:\nawait tools.run({ cmd: 'ls' );\n" + std::string(28, ' ') +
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
                                   "(async () => {})()", "text(await Promise.allSettled([tools.fail()]))"}) {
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

TEST(Values, IntegersAreReadAsJsonParseReadsThem) {
  const auto id = [](const std::string&) { return "9007199254740993"; };
  EXPECT_EQ(run("text(await tools.id())", {.tools = {{"id", id}}}).text(), "9007199254740992");
}

}  // namespace
}  // namespace toolcell::testing
