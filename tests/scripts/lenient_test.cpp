#include <gmock/gmock.h>

#include <toolcell/runtime.hpp>

#include "fake_harness.hpp"

namespace toolcell::testing {
namespace {

using ::testing::HasSubstr;

std::string shown(const std::string& source, bool lenient = true) { return outcome_of(source, {.lenient = lenient}); }

TEST(Lenient, AddsExactlyTheseGlobals) {
  const std::string probe = "text(Reflect.ownKeys(globalThis).join())";
  EXPECT_EQ(shown(probe), shown(probe, false) +
                              ",console,atob,btoa,TextEncoder,TextDecoder,URL,URLSearchParams,"
                              "structuredClone,queueMicrotask,crypto,performance");
}

TEST(Lenient, ChangesNothingForLaterScriptsThatAreNot) {
  const Runtime runtime;
  const auto type_of_console = [&](bool lenient) {
    return runtime.open_session({.lenient = lenient}).exec({.source = "text(typeof console)"}).text();
  };
  EXPECT_EQ(type_of_console(true), "object");
  EXPECT_EQ(type_of_console(false), "undefined");
}

TEST(Lenient, LeavesAValidScriptAsItIs) {
  for (const std::string source :
       {"export const a = 1; text([this, import.meta])", "const console = 1, URL = 2; text(console + URL)",
        "function f() { text('once') }\n(async () => { f() })()", "(async () => 1)().then(() => { text('then') })",
        "(function () { return () => text('no') })()", "() => text('no'); text('yes')",
        "async function f() { text('no') }\ntext(1)", "await 0; tools.hang(); setTimeout(() => text('no'))",
        "text(`\n```\n`.length)", "\n null.x", "const x = ;", "", "("}) {
    EXPECT_EQ(shown(source), shown(source, false)) << source;
  }
}

TEST(Lenient, PrintsWhatTheTopLevelReturns) {
  EXPECT_EQ(shown("return { total: 3 }; // done"), R"({"total":3})");
  EXPECT_EQ(shown("if (await tools.echo(1)) return; text('no')"), "");
  EXPECT_EQ(shown("return tools.echo('later')"), "later");
  EXPECT_EQ(shown("return 1; if (true) {"), "! SyntaxError: Unexpected end of input");
  EXPECT_EQ(run("return new Promise(() => {})", {.lenient = true}).cause, Cause::stalled);
}

TEST(Lenient, CallsALoneFunction) {
  for (const std::string source :
       {"async () => { return 1; }", "() => 1;",
        "// Why.\nasync function main() { return await tools.echo(1) } // End.", "function () { return 1 };",
        "export default async function () { return 1 }", "(async () => { return 1 });", "```js\nasync () => 1\n```",
        "// @exec: {}\n```\r\nreturn 1\r\n```\r\n"}) {
    EXPECT_EQ(shown(source), "1") << source;
  }
  EXPECT_EQ(run("() => {}", {.lenient = true}).notes_text(), "");
}

TEST(Lenient, KeepsPlacesAndShowsNoWrapper) {
  EXPECT_EQ(shown("throw new Error('a'); return"), "! Error: a\n    at exec_main.mjs:1:7");
  EXPECT_EQ(shown("await 0;\nthrow new Error('a'); return"), "! Error: a\n    at exec_main.mjs:2:7");
  EXPECT_EQ(shown("```js\nthrow new Error('a')\n```"), "! Error: a\n    at exec_main.mjs:2:7");
  EXPECT_EQ(shown("async () => { await 0; throw new Error('a') }"), "! Error: a\n    at exec_main.mjs:1:30");
  EXPECT_THAT(run("return 1;\nf(;", {.lenient = true}).notes_text(), HasSubstr("line 2, column 3:\nf(;\n  ^"));
}

TEST(Lenient, RunsAScriptWithoutAwaitUntilNothingIsPending) {
  EXPECT_EQ(shown("async function main() { text(await tools.echo(1)) } main(); text(0)"), "0\n1");
  EXPECT_EQ(shown("setTimeout(() => tools.echo(2).then(text), 1); return 1"), "1\n2");
  EXPECT_EQ(shown("tools.hang(); return await 1"), "1");
  EXPECT_EQ(shown("[1, 2].forEach(async () => { await tools.fail() })"), "! no");
  EXPECT_EQ(shown("const call = tools.fail(); tools.echo().then(() => call.catch(text))"), "no");
}

TEST(Lenient, ConsoleFormatsAsNodeDoes) {
  EXPECT_EQ(shown("console.log('n =', 3, { ok: true }); throw 'late'"), "n = 3 { ok: true }! late");
  EXPECT_EQ(shown(R"(console.error([1n, -0, "it's", null], {"a-b": {c: {d: {e: 1}}}}, [], {}))"),
            R"([ 1n, -0, "it's", null ] { 'a-b': { c: { d: [Object] } } } [] {})");
  EXPECT_EQ(shown("console.log(new Map([['a', new Set([1])]]), new Date(0), /a/g, parseInt, new Uint8Array(1))"),
            "Map(1) { 'a' => Set(1) { 1 } } 1970-01-01T00:00:00.000Z /a/g [Function: parseInt] Uint8Array(1) [ 0 ]");
  EXPECT_EQ(shown("class P { self = this }; console.log('%s: %d%% %j', 'a', '5', [1], new P())"),
            "a: 5% [1] P { self: [Circular] }");
  const std::string x(40, 'x');
  EXPECT_EQ(shown("const a = 'x'.repeat(40); console.log({a, b: [a]})"),
            "{\n  a: '" + x + "',\n  b: [ '" + x + "' ]\n}");
  EXPECT_EQ(shown("console.group('g'); console.log(await tools.fail().catch((e) => e))"), "g\n  no");
}

TEST(Lenient, ConvertsBase64AndUtf8) {
  EXPECT_EQ(shown("text([btoa('hi'), atob(' aG k'), new TextEncoder().encode('é').length, "
                  "atob(btoa('ÿ'.repeat(2e5))).length])"),
            R"(["aGk=","hi",2,200000])");
  EXPECT_EQ(shown("for (const f of [() => btoa('€'), () => atob('*')]) try { f() } catch (e) { text(e.name) }"),
            "InvalidCharacterError\nInvalidCharacterError");
  EXPECT_EQ(shown(R"(const decoder = new TextDecoder(), bytes = [...new TextEncoder().encode("\ufeffa€🙂"), 255];
                     text(bytes.map((byte) => decoder.decode(Uint8Array.of(byte), {stream: true})).join("") + decoder.decode()))"),
            "a€🙂\ufffd");
  EXPECT_THAT(shown("new TextDecoder('utf8', {fatal: true}).decode(Uint8Array.of(255))"), HasSubstr("! TypeError"));
}

TEST(Lenient, ParsesAndChangesUrls) {
  EXPECT_EQ(shown("const u = new URL('HTTPS://me:pw@Example.com:443/a/../%40b/c d|[é]?q[]=1+2%#x#y');"
                  "text([u, u.origin, u.pathname, u.searchParams.get('q[]')].join(' '))"),
            "https://me:pw@example.com/%40b/c%20d|[%C3%A9]?q[]=1+2%#x#y https://example.com /%40b/c%20d|[%C3%A9] 1 2%");
  EXPECT_EQ(shown("text([new URL('../x?y', 'http://[::1]:81/a/b/c#f'), new URL('mailto:a@b'), new URL('http://a'),"
                  "URL.parse('/relative'), URL.canParse('http://a:99999')])"),
            R"(["http://[::1]:81/a/x?y","mailto:a@b","http://a/",null,false])");
  EXPECT_EQ(
      shown("const u = new URL('http://a/?x=1&y=2&x=3'); u.searchParams.set('x', 'é &'); u.port = 8; u.port = 'no';"
            "u.pathname = 'p?'; u.hash = 'h'; text(u.href); u.search = 'z=1'; text([...u.searchParams])"),
      "http://a:8/p%3F?x=%C3%A9+%26&y=2#h\n[[\"z\",\"1\"]]");
  EXPECT_EQ(
      shown("const p = new URLSearchParams({b: 1, a: '='}); p.append('c', 2); p.delete('b'); p.sort(); text(`${p}`)"),
      "a=%3D&c=2");
}

TEST(Lenient, AnyShortTextIsAUrlOrIsRefused) {
  EXPECT_EQ(shown(R"(let texts = [""], count = 0;
                     for (let i = 0; i < 4; i++) texts = texts.flatMap((t) => ["", ..."/.:%[@?#a"].map((c) => t + c));
                     for (const t of new Set(texts)) {
                       for (const base of ["x:", "x:/a", "http://h"]) count += URL.canParse(t, base) + URL.canParse(base + t);
                     }
                     text(count > 1000))"),
            "true");
}

TEST(Lenient, MakesUuidsAndMeasuresTime) {
  const std::string uuid = shown("text(crypto.randomUUID())");
  EXPECT_THAT(uuid, ::testing::MatchesRegex("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"));
  EXPECT_NE(shown("text(crypto.randomUUID())"), uuid);
  EXPECT_EQ(shown("const start = performance.now(); await new Promise((wake) => setTimeout(wake, 5));"
                  "text([start >= 0, start < 1e6, performance.now() - start >= 4])"),
            "[true,true,true]");
}

TEST(Lenient, UuidsAndTimeFollowTheSeedAndClockOfASteeredScript) {
  const Runtime runtime;
  const auto run_with = [&](std::uint32_t seed) {
    CellRequest request{.source =
                            "const start = performance.now(); await new Promise((wake) => setTimeout(wake, 5));"
                            "text([start, performance.now(), crypto.randomUUID()])"};
    RawSession session = runtime.open_session({.lenient = true});
    const ClockReading start(std::chrono::hours(1));
    const auto fire_timer = [&](std::uint64_t, std::optional<PendingTimer>) {
      session.deliver("1", {{.time = start + std::chrono::milliseconds(70), .number = 1}});
    };
    request.steering = {{seed, 2, 3, 4}, start, fire_timer};
    return session.exec(request).text();
  };
  EXPECT_THAT(run_with(1), ::testing::StartsWith("[0,70,"));
  EXPECT_EQ(run_with(1), run_with(1));
  EXPECT_NE(run_with(1), run_with(2));
}

TEST(Lenient, ClonesAndQueuesMicrotasks) {
  EXPECT_EQ(shown("const a = {m: new Map([['d', new Date(0)]])}; a.a = a; const b = structuredClone(a);"
                  "queueMicrotask(() => text(b.m)); text(b !== a && b.a === b);"
                  "try { structuredClone(() => {}) } catch (e) { text(e.name) }"),
            "true\nDataCloneError\n{\"d\":\"1970-01-01T00:00:00.000Z\"}");
}

}  // namespace
}  // namespace toolcell::testing
