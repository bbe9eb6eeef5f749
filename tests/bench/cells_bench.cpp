// What a cell and a call cost, through toolcell::Host.

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include <toolcell/host.hpp>

#include "base/concat.hpp"
#include "support/measure.hpp"

namespace toolcell::testing {
namespace {

double exec_ms(Session& session, const std::string& source, std::string_view expected) {
  Observation seen;
  const double elapsed = time_ms([&] { seen = session.exec(source); });
  require(seen.text() == expected, concat(source, " gave ", seen.text(), seen.error));
  return elapsed;
}

/// With a pause between cells, as when a model writes them, a spare is always ready.
double warm_exec_ms(Session& session, const std::string& source, std::string_view expected) {
  return median_of(101, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return exec_ms(session, source, expected);
  });
}

double call_ms(Session& session, std::string_view tool) {
  const std::string source =
      concat("let n = 0; for (let i = 0; i < 2000; i++) n += (await tools.", tool, "({ i })).i; text(n);");
  return median_of(5, [&] { return exec_ms(session, source, "1999000"); }) / 2000;
}

double cells_per_second(const Host& host) {
  constexpr int users = 4;
  constexpr int cells_each = 500;
  const double elapsed = time_ms([&] {
    std::vector<std::jthread> threads(users);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        Session session = host.open_session();
        for (int i = 0; i < cells_each; ++i) exec_ms(session, "text(1)", "1");
      });
    }
  });
  return users * cells_each * 1000 / elapsed;
}

void add_many_tools(Host& host) {
  const Json parameters = parse_json(R"({"type": "object", "required": ["id"], "properties": {
    "id": {"type": "string", "description": "The record's id."}, "fields": {"type": "array", "items": {"type": "string"}}}})");
  for (int i = 0; i < 10'000; ++i) {
    host.add_function({.name = concat("get_record_", i),
                       .description = concat("Looks up a record of kind ", i, '.'),
                       .parameters = parameters},
                      [i](const Json&) { return i; });
  }
}

void measure() {
  Host host;
  Session session = host.open_session();
  const double empty = warm_exec_ms(session, "text(1)", "1");
  report("exec of text(1) on a warm spare", empty, "ms", "under 0.5");

  host.add_function({.name = "echo"}, [](const Json& arguments) { return arguments; });
  host.add_client_tool({.name = "client_echo"},
                       [&](const ToolCall& call) { host.resume(call.call_id, call.arguments); });
  report("one call to an echo tool, a plain function", call_ms(session, "echo"), "ms", "under 0.1");
  report("one call to an echo tool, client-owned", call_ms(session, "client_echo"), "ms", "under 0.1");
  report("cells a second, from 4 sessions", cells_per_second(host), "", "500 or more");

  const std::string one_call = "text(await tools.echo({}))";
  const double calling = warm_exec_ms(session, one_call, "{}");
  report("warm exec with one call", calling, "ms");
  report("registering 10,000 tools, schemas compiled", time_ms([&] { add_many_tools(host); }), "ms", "under 1000");
  report("warm text(1) with 10,000 tools, over that with none", warm_exec_ms(session, "text(1)", "1") / empty, "times",
         "at most 2");
  report("warm call with 10,000 tools, over that with two", warm_exec_ms(session, one_call, "{}") / calling, "times",
         "at most 2");
}

}  // namespace
}  // namespace toolcell::testing

int main() { toolcell::testing::measure(); }
