#include "lines/open_request.hpp"

#include <algorithm>

#include "base/json_fields.hpp"
#include "flags/cell_options.hpp"
#include "settings/option_fields.hpp"

namespace toolcell::lines {

using settings::OptionTable;
using settings::toggle;

OptionTable items_option_table(OpenRequest& request) {
  return {
      {.field = "events",
       .flag = "--events",
       .value = toggle(request.events.enabled),
       .help = "Also write every event, as a toolcell.event line"},
      {.field = "run_programs",
       .flag = "--run-programs",
       .value = toggle(request.run_programs),
       .help = "Also run the programs and container commands that would otherwise be left to the model's provider"},
  };
}

OptionTable model_tools_option_table(ModelToolOptions& options) {
  return {
      {.field = "format", .value = settings::choice_of<ToolFormat>(options.format, settings::format_names())},
      {.field = "mixed", .value = toggle(options.mixed)},
      {.field = "functions_only", .value = toggle(options.functions_only)},
  };
}

std::vector<std::string> read_open_request(const Json& fields, OpenRequest& request) {
  ToolList tools;
  Json server_entries;
  Json store;
  OptionTable table = {
      {.field = "model_tools", .value = toggle(request.lists_model_tools)},
      {.field = "events.results", .value = toggle(request.events.content.results)},
      {.field = "events.output", .value = toggle(request.events.content.output)},
      {.field = "store", .value = settings::object(store)},
      {.field = "tools",
       .value = {.set = [&](const Json& list) { tools = read_tool_list(list, std::filesystem::current_path()); }}},
      {.field = "mcp_servers", .value = settings::object(server_entries)},
      {.field = "mcp_tokens", .value = toggle(request.mcp_tokens)},
  };
  CellSettings& cells = request.session.options.cells;
  for (const OptionTable& rows : {settings::session_option_table(request.session), settings::cell_options(cells),
                                  items_option_table(request), model_tools_option_table(request.model_tools)})
    table.insert(table.end(), rows.begin(), rows.end());
  std::vector<std::string> warnings = settings::read_fields(table, fields);

  if (field(fields, "events").is_object()) request.events.enabled = true;
  if (!store.is_null()) request.store = store;
  request.declared = settings::make_tools(std::move(tools), cells.limits, {});
  McpConfig servers;
  if (!server_entries.is_null())
    servers = read_mcp_servers({{"mcpServers", server_entries}}, request.session.options.workspace);
  std::ranges::move(servers.servers, std::back_inserter(request.declared.servers));
  settings::check_server_names(request.declared.servers);
  std::ranges::move(request.declared.warnings, std::back_inserter(warnings));
  std::ranges::move(servers.warnings, std::back_inserter(warnings));
  return warnings;
}

}  // namespace toolcell::lines
