// What a model reads to answer the question of samples/join.js: by calling the tools itself, and through one script.

#include <set>
#include <string>

#include <toolcell/catalog.hpp>
#include <toolcell/host.hpp>

#include "base/file.hpp"
#include "shell/command_tool.hpp"
#include "support/measure.hpp"

namespace toolcell::testing {
namespace {

double bytes_in(const std::string& text) { return static_cast<double>(text.size()); }

double result_bytes_by_direct_calls(Session& session) {
  double bytes = 0;
  const auto call = [&](const std::string& tool, const Json& arguments) {
    const ToolResult result = session.call(tool, arguments);
    require(!result.error, tool + " failed");
    bytes += bytes_in(result.value.text());
    return result.value.parse();
  };
  std::set<std::string> debtors;
  for (Json page = 1; !page.is_null();) {
    const Json listing = call("list_orders", {{"page", page}});
    for (const Json& order : listing["orders"]) {
      if (order["state"] == "overdue") debtors.insert(order["customer"].get<std::string>());
    }
    page = listing["next_page"];
  }
  for (const std::string& id : debtors) call("get_customer", {{"id", id}});
  return bytes;
}

double result_bytes_by_script(Session& session) {
  const Observation seen = session.exec(read_file(TOOLCELL_SOURCE_DIR "/samples/join.js", mebibyte));
  require(seen.status == Status::completed && seen.items.size() == 3, seen.error);
  double bytes = 0;
  for (const OutputItem& item : seen.to_model_items()) bytes += bytes_in(item.content);
  return bytes;
}

void measure() {
  Host host;
  const ToolList list = read_tool_file(TOOLCELL_SOURCE_DIR "/samples/tools.json");
  for (const auto& [spec, command] : list.tools) host.add(shell::command_tool(spec, {command->argv, command->folder}));
  Session session = host.open_session();

  report("results read, by direct calls", result_bytes_by_direct_calls(session), "bytes");
  report("results read, by one script", result_bytes_by_script(session), "bytes");
  report("declarations read, for direct calls", bytes_in(write_tool_list(list.specs(), ToolFormat::responses).dump()),
         "bytes");
  report("declarations read, for scripts", bytes_in(session.model_tools().dump()), "bytes");
}

}  // namespace
}  // namespace toolcell::testing

int main() { toolcell::testing::measure(); }
