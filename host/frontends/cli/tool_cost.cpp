#include "cli/tool_cost.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "catalog/script_tools.hpp"
#include "cli/console.hpp"

namespace toolcell::cli {
namespace {

using Costs = std::map<std::string, std::size_t>;

std::string cost_row(std::size_t bytes, std::string_view what) {
  const std::string number = std::to_string(bytes);
  return concat(std::string(10 - std::min<std::size_t>(number.size(), 10), ' '), number, "  ", printable(what), '\n');
}

std::string largest(std::string_view heading, const Costs& costs, std::size_t most) {
  std::vector<std::pair<std::string, std::size_t>> rows(costs.begin(), costs.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  rows.resize(std::min(rows.size(), most));
  std::string text = rows.empty() ? "" : concat(heading, '\n');
  for (const auto& [name, bytes] : rows) text += cost_row(bytes, name);
  return text;
}

}  // namespace

std::string cost_report(const Session& session, std::size_t most) {
  const Json request = session.model_tools();
  Costs tools;
  Costs name_spaces;
  for (const ToolSpec& spec : session.tools()) {
    const std::size_t bytes = describe_tool(spec).size();
    tools[catalog::name_in_scripts(spec)] = bytes;
    if (!spec.name_space.empty()) name_spaces[spec.name_space] += bytes;
  }
  return concat(
      "Bytes in every request to the model (a token is about four):\n",
      cost_row(request.at(0).at("description").get_ref<const std::string&>().size(), "the description of exec"),
      cost_row(JsonText(request).text().size(), "all of the request's tools, as JSON"),
      largest("The largest namespaces, with each tool declared on its own:", name_spaces, most),
      largest("The largest tools, when they are declared:", tools, most));
}

}  // namespace toolcell::cli
