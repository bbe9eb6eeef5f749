// How long a program takes to come back to its pause, and how much its checkpoints hold.

#include <toolcell/items.hpp>

#include "base/concat.hpp"
#include "support/measure.hpp"

namespace toolcell::testing {
namespace {

void measure(const Host& host, int calls, std::string_view target) {
  const std::string code = concat("let sum = 0; for (let n = 0; n < ", calls,
                                  "; n++) sum += (await tools.look_up({n})).n;", "await tools.ask({sum})");
  const Json program = {{"type", "program"}, {"call_id", "call_p"}, {"code", code}};
  std::vector<Json> first;
  const double first_ms = time_ms([&] { first = ItemSession(host, {}).run({program}); });
  std::vector<std::string> stored;
  std::size_t bytes = 0;
  for (const Json& item : first) {
    if (item["type"] == "toolcell_checkpoint") bytes += stored.emplace_back(item.dump()).size();
  }

  const double replay_ms = median_ms(7, [&] {
    std::vector<Json> items;
    items.reserve(stored.size() + 1);
    for (const std::string& line : stored) items.push_back(parse_json(line));
    items.push_back(program);
    require(ItemSession(host, {}).run(std::move(items)).at(0) == first.at(first.size() - 2), "the same call");
  });
  report(concat("first run, ", calls, " calls"), first_ms, "ms");
  report(concat("replay from text, ", calls, " calls"), replay_ms, "ms", target);
  report(concat("checkpoints, ", calls, " calls"), static_cast<double>(bytes) / 1024, "KiB");
}

}  // namespace
}  // namespace toolcell::testing

int main() {
  toolcell::Host host;
  host.add_function({.name = "look_up", .callers = {.program = true}},
                    [](const toolcell::Json& given) { return given; });
  host.add_client_tool({.name = "ask", .callers = {.program = true}}, {});
  toolcell::testing::measure(host, 1'000, "under 100");
  toolcell::testing::measure(host, 10'000, "in proportion");
}
