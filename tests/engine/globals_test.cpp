#include <gmock/gmock.h>

#include "rig.hpp"

namespace toolcell::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::StartsWith;

TEST(Globals, AreExactlyThese) {
  EXPECT_EQ(run("text(Object.keys(globalThis).join(' '))"),
            "tools ALL_TOOLS clearTimeout setTimeout text content image audio generatedImage store load notify "
            "yield_control exit as_settled stream_settled");
  EXPECT_EQ(run("text(Reflect.ownKeys(globalThis).filter(n => !Object.keys(globalThis).includes(n)).sort().join(' '))"),
            "AggregateError Array ArrayBuffer AsyncDisposableStack BigInt BigInt64Array BigUint64Array Boolean "
            "DataView Date DisposableStack Error EvalError FinalizationRegistry Float16Array Float32Array "
            "Float64Array Function Infinity Int16Array Int32Array Int8Array Intl Iterator JSON Map Math NaN Number "
            "Object Promise Proxy RangeError ReferenceError Reflect RegExp Set String SuppressedError Symbol "
            "SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap WeakRef "
            "WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent escape eval globalThis isFinite isNaN "
            "parseFloat parseInt undefined unescape");
}

TEST(Globals, TextPrintsPrimitivesAsTheyAreAndTheRestAsJson) {
  EXPECT_EQ(run("text('a', 'b'); text(); text(-0); text(1n); text({a: [undefined]}); text(() => 1); text(Object('s'))"),
            R"(a|undefined|0|1|{"a":[null]}|undefined|"s")");
  EXPECT_EQ(run("text({a: 1n})"), "! TypeError: Do not know how to serialize a BigInt\n    at exec_main.mjs:1:1");
  EXPECT_EQ(run("let v = []; for (let i = 0; i < 2000; i++) v = [v]; text(v)").size(), 4002);
}

TEST(Globals, NotifyRefusesOnlyUnicodeWhiteSpace) {
  EXPECT_EQ(run(R"(notify({a: 1}); notify("\ufeff"))"), "notify {\"a\":1}|notify \ufeff");
  EXPECT_EQ(run(R"(notify(" \u0085\n"))"), "! notify expects non-empty text");
}

TEST(Globals, ImageTakesUrlsObjectsAndBlocks) {
  EXPECT_EQ(run(R"(image("data:a", "LOW"); image({image_url: "data:b", detail: "auto"});
                   image({type: "image", data: "AA", mime_type: "x/y", _meta: {"codex/imageDetail": "original"}}))"),
            "image data:a low|image data:b auto|image data:x/y;base64,AA original");
  EXPECT_THAT(run("image('https://example.com/a.png')"), StartsWith("! Tool call failed: remote image URLs"));
  EXPECT_THAT(run("image('data:a', 'big')"), StartsWith("! image detail must be one of"));
}

TEST(Globals, AudioAndGeneratedImageAddTheirItems) {
  EXPECT_EQ(run("audio({audio_url: 'data:a'}); generatedImage({image_url: 'data:b', output_hint: 'hint'})"),
            "audio data:a|image data:b high|hint");
  EXPECT_THAT(run("generatedImage({image_url: 'data:b', output_hint: null})"),
              StartsWith("! generatedImage output_hint must be a string"));
}

TEST(Globals, ABlockIsWhatItsJsonSays) {
  EXPECT_EQ(run("content({toJSON: () => ({type: 'text', text: 'a'})}); image({toJSON: () => ({type: 'image', data: "
                "'data:b'})})"),
            "a|image data:b high");
  EXPECT_EQ(run("content([{type: 'resource_link', uri: 'u', name: 'n'}, Object.create({type: 'text', text: 'a'})])"),
            R"({"type":"resource_link","uri":"u","name":"n"}|! content expects one MCP ContentBlock)");
}

TEST(Globals, LoadGivesACopyOfWhatWasStored) {
  EXPECT_EQ(run("store(1, {a: [1]}); load(1).a.push(2); text(load('1')); text(load('other'))"),
            R"({"a":[1]}|undefined)");
  EXPECT_THAT(run("store('k')"), StartsWith("! Unable to store \"k\"."));
  EXPECT_EQ(run("store('k', () => {})"), "! failed to serialize JavaScript value: expected value at line 1 column 1");
  EXPECT_EQ(run("load(Symbol())"), "! load key must be a string");
}

TEST(Globals, NothingRunsAfterExit) {
  EXPECT_EQ(run("Promise.resolve().then(() => text('later')); yield_control(); try { exit() } finally { text('no') }"),
            "yield");
}

TEST(Globals, TimersTruncateTheirDelaysAndCanBeCleared) {
  Rig rig;
  EXPECT_EQ(rig.run(R"(for (const delay of [2.9, "7", -1, Infinity]) setTimeout(text, delay, delay);
                       clearTimeout(2); await new Promise((resolve) => setTimeout(resolve, 9)))"),
            "2.9|-1|Infinity");
  EXPECT_THAT(rig.delays, ElementsAre(2, 7, 0, 0, 9));
}

TEST(Globals, SettlementsComeInTheirOwnOrder) {
  EXPECT_EQ(run("for await (const r of as_settled(new Map([['a', tools.fail()], ['b', 2]]))) text(r)"),
            R"({"index":"b","status":"fulfilled","value":2}|{"index":"a","status":"rejected","reason":"no"})");
  EXPECT_EQ(run("await stream_settled([tools.echo(1), 2], (r) => text(r.index))"), "1|0");
  EXPECT_THAT(run("as_settled(5)"), StartsWith("! TypeError: promises is not iterable"));
}

TEST(Globals, ToolsCannotBeToldFromAPlainObject) {
  for (const std::string probe :
       {"return Object.keys(t)", "const keys = []; for (const key in t) keys.push(key); return keys",
        "return ['echo' in t, 'nope' in t, 'toString' in t, typeof t.nope, typeof t.then, `${t}`, t]",
        "const {echo} = t; return [echo === t.echo, echo === {...t}.echo, echo === t.echo]",
        "return [Object.hasOwn(t, 'mcp'), Object.getOwnPropertyDescriptor(t, 'fail')]",
        "t.extra = 1; t.echo = 2; return [t.echo, Object.keys(t)]", "delete t.mcp; return [t.mcp, Object.keys(t)]",
        "return [Object.isFrozen(t), Object.isFrozen(Object.freeze(t)), typeof t.echo]",
        "return [Object.getPrototypeOf(t) === Object.prototype, typeof Object.create(t).echo]"}) {
    const std::string call = "text(((t) => {" + probe + "})";
    EXPECT_EQ(run(call + "(tools))"), run(call + "({echo() {}, mcp() {}, fail() {}}))")) << probe;
  }
}

TEST(Globals, AllToolsIsAnOrdinaryProperty) {
  EXPECT_EQ(
      run("text(Object.getOwnPropertyDescriptor(globalThis, 'ALL_TOOLS')); ALL_TOOLS = 1; text(ALL_TOOLS)"),
      R"({"value":[{"name":"echo","description":"Repeats."}],"writable":true,"enumerable":true,"configurable":true}|1)");
}

TEST(Globals, WorkWhateverTheScriptHasReplaced) {
  for (const std::string tampering :
       {"JSON.stringify = JSON.parse = () => 'x'; JSON = undefined", "Array.prototype[Symbol.iterator] = undefined",
        "Map = Set = Object = String = Error = Reflect = undefined",
        "for (const key of ['tool', 'code', 'callId']) Object.prototype.__defineSetter__(key, exit)"}) {
    EXPECT_EQ(run(tampering + R"(; store("k", {a: 1}); text(await tools.echo(load("k")));
                                 await tools.fail().catch((e) => text(e.code));
                                 text(await new Promise((resolve) => setTimeout(resolve, 0, "woken"))))"),
              R"({"a":1}|denied|woken)")
        << tampering;
  }
}

TEST(Globals, TheWarmUpLeavesNoTrace) {
  const std::string probe = R"(text([Reflect.ownKeys(globalThis), Object.keys(tools), "warm" in tools, ALL_TOOLS,
      Math.random(), RegExp.lastMatch, setTimeout(() => {}), await tools.fail().catch((e) => e.callId)]))";
  Rig warm;
  warm.engine.warm_up();
  EXPECT_EQ(warm.run(probe), run(probe));
}

TEST(Globals, RandomNumbersFollowTheSeed) {
  const std::string probe = "text([Math.random(), Math.random()])";
  Rig rig;
  const std::string first = rig.run(probe);
  EXPECT_EQ(rig.run(probe), first);
  rig.seed = {5, 6, 7, 8};
  EXPECT_NE(rig.run(probe), first);
}

}  // namespace
}  // namespace toolcell::testing
