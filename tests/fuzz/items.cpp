#include <chrono>
#include <map>

#include <toolcell/items.hpp>

#include "fuzz/promises.hpp"
#include "fuzz/targets.hpp"

namespace toolcell::fuzz {
namespace {

using namespace std::chrono_literals;

/// No tool here reaches outside the process.
Host host_with_tools() {
  Host host;
  const Callers anyone{.program = true};
  const auto echo = [](const Json& arguments) { return arguments; };
  host.add_function({.name = "note", .callers = anyone}, echo);
  host.add_function({.name = "guarded", .callers = anyone, .require_approval = true}, echo);
  host.add_function({.name = "typed", .output_schema = {{"type", "object"}}, .defer_loading = true}, echo);
  host.add_function({.name = "send", .name_space = "mcp__mail", .callers = anyone, .returns_mcp_result = true}, echo);
  host.add_function({.name = "shell"}, echo);
  host.add_function({.name = "apply_patch"}, echo);
  host.add_client_tool({.name = "ask", .callers = anyone}, {});
  return host;
}

}  // namespace

/// The input is an array of items, which are given to a real session one by one.
void items(std::string_view input) {
  static const Host host = host_with_tools();
  const Json given = json_in(input);
  if (!given.is_array()) return;
  ItemSession session(host, {.cells = {.limits = {.cpu_time = 20ms, .wall_time = 50ms, .calls = 20}},
                             .approvals = Approvals::ask,
                             .plan_tool = true,
                             .question_tool = Callers{}});
  std::map<std::string, int> answers_due;
  for (const Json& item : given) {
    ++answers_due[std::string(text_field(item, "call_id"))];
    session.send({item});
  }
  session.end_input();
  for (const Json& made : session.run({})) {
    const std::string_view type = text_field(made, "type");
    require(!type.empty(), "an item has a type");
    if (type.ends_with("_output"))
      require(--answers_due[std::string(text_field(made, "call_id"))] >= 0, "a call has at most one output");
  }
}

}  // namespace toolcell::fuzz
