#include "fake_harness.hpp"

#include <toolcell/runtime.hpp>

namespace toolcell::testing {

Observation run_all(const std::vector<std::string>& sources, Setting setting) {
  static const Runtime runtime;
  setting.tools["echo"] = [](const std::string& arguments) { return arguments.empty() ? "null" : arguments; };
  setting.tools["fail"] = [](const std::string&) -> std::string { throw ToolError("no"); };
  setting.tools["hang"] = [](const std::string&) { return ""; };
  std::vector<ToolInfo> infos;
  infos.reserve(setting.tools.size());
  for (const auto& [name, tool] : setting.tools) infos.push_back({name, "A fake."});

  CellRequest request{.tools = tool_directory(infos), .observe = {.yield_time = forever}};
  if (setting.max_output_tokens > 0) request.observe.max_output_tokens = setting.max_output_tokens;
  request.hooks.on_call = [&](const ToolCall& call) {
    try {
      std::string json = setting.tools.at(call.name)(call.arguments.text());
      if (!json.empty()) runtime.resume(call.call_id, JsonText::adopt(std::move(json)));
    } catch (const ToolError& error) {
      runtime.resume(call.call_id, error);
    }
  };

  RawSession session = runtime.open_session({.limits = setting.limits,
                                             .lenient = setting.lenient,
                                             .typescript = setting.typescript,
                                             .print_last_expression = setting.print_last_expression});
  Observation seen;
  for (const std::string& source : sources) {
    request.source = source;
    seen = session.exec(request);
    while (seen.status == Status::yielded) {
      const std::vector<OutputItem> earlier = seen.items;
      seen = session.wait(seen.cell_id, request.observe);
      seen.items.insert(seen.items.begin(), earlier.begin(), earlier.end());
    }
  }
  return seen;
}

}  // namespace toolcell::testing
