// Each limit, just under and just over.

#include "base/concat.hpp"
#include "fixture.hpp"

namespace toolcell::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Limit : public CellTest {
 protected:
  /// Runs `action`, a function of `n`, at `limit` and then past it, each in a cell of its own.
  void expect_catchable_past(std::size_t limit, const std::string& action, const Limits& limits,
                             const std::string& member) {
    const auto attempt = [&](std::size_t n) {
      return run(concat("const n = ", n, "; try { ", action, "; text('ok'); } catch (e) { text(`${e.code}: ${e}`); }"),
                 limits)
          .text();
    };
    EXPECT_EQ(attempt(limit), "ok");
    EXPECT_THAT(attempt(limit + 1), AllOf(StartsWith("limit: "), HasSubstr("limits." + member)));
  }

  /// What the script sees when `hold` is answered with `result`.
  std::string receive(const std::string& result, const Limits& limits) {
    RawSession session = runtime.open_session({.limits = limits});
    session.exec(request("yield_control(); text(await tools.hold().then(() => 'ok', (e) => `${e.code}: ${e}`))"));
    runtime.resume(held_call(++results_).call_id, json(result));
    return session.wait("1", {.yield_time = forever}).text();
  }

 private:
  std::size_t results_ = 0;
};

TEST_F(Limit, Source) {
  EXPECT_EQ(run(std::string(4 * mebibyte, ' ')).status, Status::completed);
  const Observation over = run(std::string(4 * mebibyte + 1, ' '));
  EXPECT_EQ(over.status, Status::refused);
  EXPECT_EQ(over.error, "the source exceeded the limit of 4 MiB (limits.source_bytes)");
}

TEST_F(Limit, SizeOfAValue) {
  const Limits limits{.value_bytes = 1000};
  expect_catchable_past(1000, "await tools.echo('x'.repeat(n - 2))", limits, "value_bytes");
  expect_catchable_past(1000, "store('k', 'x'.repeat(n - 2))", limits, "value_bytes");
  EXPECT_EQ(receive(concat('"', std::string(998, 'x'), '"'), limits), "ok");
  EXPECT_THAT(receive(concat('"', std::string(999, 'x'), '"'), limits), HasSubstr("limits.value_bytes"));
}

TEST_F(Limit, AValueOfTheDefaultLimitsFullSizeFitsTheDefaultMemory) {
  expect_catchable_past(64 * mebibyte, "tools.hold('x'.repeat(n - 2))", {}, "value_bytes");
  EXPECT_EQ(run("await tools.echo('x'.repeat(2 ** 25))").status, Status::completed);
}

TEST_F(Limit, TheLargestResultFitsTheDefaultMemory) {
  EXPECT_EQ(receive(concat('"', std::string(64 * mebibyte - 2, 'x'), '"'), {}), "ok");
}

TEST_F(Limit, DepthOfAValue) {
  const std::string nested = "let v = 1; for (let i = 0; i < n; i++) v = [v]; ";
  expect_catchable_past(127, nested + "await tools.echo(v)", {}, "value_depth");
  expect_catchable_past(127, nested + "store('k', v)", {}, "value_depth");
  EXPECT_EQ(receive(std::string(127, '[') + std::string(127, ']'), {}), "ok");
  EXPECT_THAT(receive(std::string(128, '[') + std::string(128, ']'), {}), HasSubstr("limits.value_depth"));
}

TEST_F(Limit, Calls) {
  expect_catchable_past(50, "for (let i = 0; i < n; i++) await tools.echo()", {.calls = 50}, "calls");
}

TEST_F(Limit, UnansweredArguments) {
  expect_catchable_past(100,
                        "await tools.echo('x'.repeat(90)); tools.hold('x'.repeat(48)); tools.hold('x'.repeat(n - 52))",
                        {.unanswered_bytes = 100}, "unanswered_bytes");
}

TEST_F(Limit, Timers) {
  expect_catchable_past(10'000, "clearTimeout(setTimeout(exit)); for (let i = 0; i < n; i++) setTimeout(exit, 1e9)", {},
                        "timers");
}

TEST_F(Limit, UndeliveredNotifications) {
  expect_catchable_past(mebibyte, "notify('x'.repeat(1000)); notify('x'.repeat(n - 1000))", {}, "notification_bytes");
  EXPECT_EQ(run("for (;;) notify('.')", {.notification_bytes = 3200}).notifications.size(), 100);
}

TEST_F(Limit, Store) {
  // An entry takes its key, its JSON and 64 bytes.
  expect_catchable_past(1000, "store('a', 'x'.repeat(400)); store('b', 'x'.repeat(n - 400 - 2 * 67))",
                        {.store_bytes = 1000}, "store_bytes");
}

TEST_F(Limit, TheStoreCountsOtherCellsWritesUntilTheyAreDropped) {
  RawSession session = runtime.open_session({.limits = {.store_bytes = 1000}});
  session.exec(request("store('a', 'x'.repeat(600)); yield_control(); await tools.hold()"));
  EXPECT_EQ(session.exec(request("store('b', 'x'.repeat(600))")).cause, Cause::limit);
  session.terminate("1");
  EXPECT_EQ(session.exec(request("store('b', 'x'.repeat(600))")).status, Status::completed);
}

TEST_F(Limit, AFullStoreCanStillBeOverwritten) {
  RawSession session = runtime.open_session({.limits = {.store_bytes = 1000}});
  for (const char* source :
       {"store('a', 'x'.repeat(933))", "store('a', 'y'.repeat(933))", "store('a', 0); store('b', 'z'.repeat(800))"}) {
    EXPECT_EQ(session.exec(request(source)).error, "") << source;
  }
}

TEST_F(Limit, OldVersionsOfTheStoreCountWhileCellsCanReadThem) {
  RawSession session = runtime.open_session({.limits = {.store_bytes = 1000}});
  const auto rewrite = [&] { return session.exec(request("store('a', 'x'.repeat(800))")); };
  for (int version = 0; version < 4; ++version) {
    EXPECT_EQ(rewrite().error, "");
    park(session);
  }
  EXPECT_THAT(rewrite().error, HasSubstr("versions of the store"));
  session.interrupt();
  EXPECT_EQ(rewrite().error, "");
}

TEST_F(Limit, ReplacingAValueThatHasSinceShrunkEarnsNoRoom) {
  RawSession session = runtime.open_session({.limits = {.store_bytes = 1000}});
  session.exec(request("store('a', 'x'.repeat(700))"));
  session.exec(request("yield_control(); await tools.hold(); store('a', 'y'.repeat(700))"));
  session.exec(request("store('a', 0); store('b', 'x'.repeat(700))"));
  runtime.resume(held_call().call_id, json("0"));
  EXPECT_EQ(session.wait("2", {.yield_time = forever}).cause, Cause::limit);
}

TEST_F(Limit, OutputMayBeLargerInUtf8ThanTheCellsBudget) {
  EXPECT_EQ(run("text('é'.repeat(4.5e6))", {.memory_bytes = 8 * mebibyte}).text().size(), 9'000'000);
}

TEST_F(Limit, AnErrorThatOnlySoundsLikeOneIsTheScripts) {
  EXPECT_EQ(run("throw new RangeError('Array buffer allocation failed')").cause, Cause::script);
}

TEST_F(Limit, HeldOutput) {
  EXPECT_EQ(run("text('x'.repeat(2 ** 25))").items.size(), 1);
  EXPECT_THAT(run("text('x'.repeat(2 ** 25 + 1))").items.at(1).content, HasSubstr("omitted 1 text bytes"));
  EXPECT_EQ(run("for (let i = 0; i < 32768; i++) text(i)").items.at(16384).content, "16384");
  const Observation over = run("for (let i = 0; i <= 32768; i++) text(i)");
  EXPECT_THAT(over.items.at(16384).content, HasSubstr("discarded 2 text segments"));
  EXPECT_EQ(over.items.back().content, "32768");
}

TEST_F(Limit, LiveCellsOfOneSessionLeaveOthersAlone) {
  RawSession session = runtime.open_session({.limits = {.live_cells = 2}});
  park(session);
  park(session);
  EXPECT_THAT(session.exec(request("1")).error, AllOf(HasSubstr("limits.live_cells"), HasSubstr("1, 2")));
  EXPECT_EQ(run("text(1)").text(), "1");
  session.terminate("1");
  EXPECT_EQ(session.exec(request("1")).status, Status::completed);
}

TEST(HostLimit, LiveCellsOfAllSessions) {
  const Runtime runtime({.max_live_cells = 2});
  RawSession first = runtime.open_session();
  RawSession second = runtime.open_session();
  const CellRequest sleeper{.source = "yield_control(); await new Promise((r) => setTimeout(r, 1e9))"};
  EXPECT_EQ(first.exec(sleeper).status, Status::yielded);
  EXPECT_EQ(second.exec(sleeper).status, Status::yielded);
  EXPECT_THAT(second.exec(sleeper).error, HasSubstr("max_live_cells"));
  first.close();
  EXPECT_EQ(second.exec(sleeper).status, Status::yielded);
}

TEST_F(Limit, CpuTimeKeepsTheOutputAndDropsTheWrites) {
  RawSession session = runtime.open_session({.limits = {.cpu_time = 200ms}});
  const Observation seen = session.exec(request("text('early'); store('k', 1); for (;;);"));
  EXPECT_EQ(seen.cause, Cause::cpu);
  EXPECT_EQ(seen.text(), "early");
  EXPECT_THAT(seen.error, HasSubstr("200 ms (limits.cpu_time)"));
  EXPECT_GE(seen.usage.cpu_time, 190ms);
  EXPECT_EQ(session.export_store().text(), "{}");
}

TEST_F(Limit, WaitingCostsNoCpuTime) {
  EXPECT_EQ(run("await new Promise((r) => setTimeout(r, 400))", {.cpu_time = 200ms}).status, Status::completed);
}

TEST_F(Limit, WallTime) {
  const Observation seen = run("await tools.hold()", {.wall_time = 50ms});
  EXPECT_EQ(seen.cause, Cause::limit);
  EXPECT_THAT(seen.error, HasSubstr("limits.wall_time"));
  EXPECT_EQ(run("await new Promise((r) => setTimeout(r, 50))", {.wall_time = 1h}).status, Status::completed);
}

TEST_F(Limit, ACellThatNobodyWaitsForExpires) {
  RawSession session = runtime.open_session({.limits = {.unobserved_time = 20ms}});
  const std::string cell = park(session);
  wait_until([&] { return session.cells().empty(); });
  EXPECT_THAT(session.wait(cell).notes_text(), HasSubstr("limits.unobserved_time"));
}

TEST_F(Limit, MemoryJustUnderAndWellOver) {
  const auto keep = [](int mebibytes) {
    return concat("const kept = []; for (let i = 0; i < ", mebibytes,
                  " * 128; i++) kept.push(new Array(1016).fill(i));");
  };
  EXPECT_EQ(run(keep(56), {.memory_bytes = 64 * mebibyte}).error, "");
  EXPECT_EQ(run(keep(80), {.memory_bytes = 64 * mebibyte}).cause, Cause::memory);
}

TEST_F(Limit, ASmallBudgetIsEnoughForManyDateFormatters) {
  for (const char* format : {"new Date(i).toLocaleDateString('en', { dateStyle: 'long' })",
                             "new Intl.DateTimeFormat('en', { dateStyle: 'long' }).format(i)"}) {
    EXPECT_EQ(run(concat("for (let i = 0; i < 6000; i++) ", format), {.memory_bytes = 16 * mebibyte}).error, "");
  }
  EXPECT_EQ(run("class Own extends Intl.Collator {}; text([new Own() instanceof Own, new Intl.Collator().constructor "
                "=== Intl.Collator])")
                .text(),
            "[true,true]");
}

class Runaway : public CellTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(Runaway, EndsForItsMemoryWithItsOutputKeptAndItsWritesDropped) {
  RawSession session = runtime.open_session({.limits = {.memory_bytes = 32 * mebibyte}});
  const Observation seen = session.exec(request(concat("text('early'); store('k', 1); const kept = []; ", GetParam())));
  EXPECT_EQ(seen.cause, Cause::memory) << GetParam();
  EXPECT_EQ(seen.error, "The script's memory exceeded the limit of 32 MiB (limits.memory_bytes)");
  EXPECT_EQ(seen.text(), "early");
  EXPECT_EQ(session.exec(request("text(load('k'))")).text(), "undefined");
}

INSTANTIATE_TEST_SUITE_P(
    Memory, Runaway,
    ::testing::Values(
        "for (;;) kept.push({ n: kept.length });", "for (const m = new Map(); ; ) m.set(m.size, [m.size]);",
        "new Array(1e9).fill(0);", "'x'.repeat(2 ** 28).split('');", "text('x'.repeat(2 ** 28));",
        "for (;;) kept.push(new Uint8Array(2 ** 20).fill(1));",
        "for (;;) kept.push(new ArrayBuffer(2 ** 20, { maxByteLength: 2 ** 21 }));",
        "for (const b = new ArrayBuffer(0, { maxByteLength: 2 ** 32 }); ; ) b.resize(b.byteLength + 2 ** 20);",
        "for (;;) kept.push(new Intl.DateTimeFormat('en', { dateStyle: 'full' }));",
        "for (;;) kept.push(new Intl.Segmenter('en').segment('x'.repeat(1e5)));",
        "for (;;) kept.push(new Function('return ' + kept.length));",
        "for (;;) kept.push(1n << 1000000n + BigInt(kept.length));", "JSON.parse('[' + '{},'.repeat(5e6) + '{}]');",
        "const f = () => Promise.resolve().then(f).then(f); f(); await tools.hold();",
        "text({ holes: new Array(2 ** 26) });"));

class Honest : public CellTest, public ::testing::WithParamInterface<const char*> {};

/// Each keeps two thirds of the default budget alive meanwhile.
TEST_P(Honest, IsNotKilledForItsGarbage) {
  const std::string live =
      "const live = Array.from({ length: 171 * 16 }, (_, i) => new Array(8190).fill(i)); let sum = 0; ";
  const Observation seen = run(concat(live, GetParam(), " text(live.length > 0 && sum > 0);"), {.cpu_time = 4min});
  EXPECT_EQ(seen.error, "") << GetParam();
  EXPECT_EQ(seen.text(), "true");
}

INSTANTIATE_TEST_SUITE_P(
    Memory, Honest,
    ::testing::Values("for (let i = 0; i < 65536; i++) sum += new Array(8190).fill(i).length;",
                      "for (let i = 0; i < 16384; i++) { sum += live[i % live.length].length; live[i % live.length] = "
                      "new Array(8190).fill(i); }",
                      "for (let i = 0; i < 1024; i++) sum += new Uint8Array(2 ** 22).length;",
                      "for (let i = 0; i < 256; i++) sum += String(i).repeat(2 ** 21).toUpperCase().length;",
                      "for (let i = 0; i < 20000; i++) sum += new Date(i * 864e5).toLocaleDateString('en-GB', { "
                      "dateStyle: 'long' }).length;"));

}  // namespace
}  // namespace toolcell::testing
