// What TypeScript costs a script that uses it, and one that does not.

#include <chrono>
#include <string>
#include <thread>

#include <toolcell/runtime.hpp>

#include "base/concat.hpp"
#include "support/measure.hpp"

namespace toolcell::testing {
namespace {

/// Forty lines that print 720. Without `typed` they are the same but for the types.
std::string forty_lines(bool typed) {
  const auto type = [&](std::string_view text) { return typed ? text : ""; };
  std::string source =
      concat(type("interface Row { id: number; tags?: string[] }"), "\nlet total", type(": number"), " = 0;\n");
  for (int i = 0; i < 6; ++i) {
    source +=
        concat("async function sum", i, type("<T extends Row>"), "(rows", type(": T[]"), ')', type(": Promise<number>"),
               " {\n", "  const seen = new Map", type("<number, string>"), "();\n",
               "  for (const row of rows) seen.set(row.id, `${row.tags?.[0] ?? 'none'}`);\n",
               "  return [...seen.keys()].reduce((sum", type(": number"), ", id) => sum + id, 0)", type(" as number"),
               ";\n}\n", "total += await sum", i, "([{ id: 100 }, { id: 20, tags: ['a'] }]);\n");
  }
  return source + "\ntext(total);\n";
}

/// With a pause before it, as when a model writes scripts, so that a spare is ready.
double exec_ms(RawSession& session, bool typed) {
  const CellRequest request{.source = forty_lines(typed)};
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  Observation seen;
  const double elapsed = time_ms([&] { seen = session.exec(request); });
  require(seen.text() == "720", concat("the script gave ", seen.text(), seen.error));
  return elapsed;
}

double back_to_back_ms(RawSession& session) {
  constexpr int cells = 50;
  return time_ms([&] {
           for (int i = 0; i < cells; ++i) require(session.exec({.source = "text(1)"}).text() == "1", "text(1) failed");
         }) /
         cells;
}

/// The ratio of the two in alternating turns, so that both meet the same machine.
double ratio(int runs, const auto& measure, RawSession& session, RawSession& baseline) {
  return median_of(runs, [&] { return measure(session) / measure(baseline); });
}

void measure() {
  const CellSettings stripping{.typescript = TypeScript::fallback};
  RawSession off = Runtime().open_session({.typescript = TypeScript::off});
  RawSession on = Runtime().open_session(stripping);
  const auto javascript_ms = [](RawSession& session) { return exec_ms(session, false); };
  const double javascript = median_of(41, [&] { return javascript_ms(off); });
  report("40 lines of JavaScript, with TypeScript off", javascript, "ms");
  report("the same with TypeScript on, over that", ratio(41, javascript_ms, on, off), "times", "1");

  const double first = median_of(7, [&] {
    RawSession fresh = Runtime().open_session(stripping);
    javascript_ms(fresh);
    return exec_ms(fresh, true);
  });
  report("40 lines of TypeScript, a runtime's first: more by", first - javascript, "ms", "under 100");
  exec_ms(on, true);
  report("the same once one has run: more by", median_of(41, [&] { return exec_ms(on, true); }) - javascript, "ms",
         "under 20");
  report("JavaScript once TypeScript has run, over TypeScript off", ratio(41, javascript_ms, on, off), "times", "1");
  report("the same for cells back to back, which wait for the fork", ratio(15, back_to_back_ms, on, off), "times");
}

}  // namespace
}  // namespace toolcell::testing

int main() { toolcell::testing::measure(); }
