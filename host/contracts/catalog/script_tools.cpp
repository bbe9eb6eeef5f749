#include "catalog/script_tools.hpp"

#include <algorithm>
#include <tuple>

#include "base/script_name.hpp"

namespace toolcell::catalog {

std::string name_in_scripts(const ToolSpec& spec) { return script_name(qualified_name(spec.name_space, spec.name)); }

std::vector<const ToolSpec*> script_tools_in_order(std::span<const ToolSpec> specs) {
  std::vector<const ToolSpec*> tools;
  for (const ToolSpec& spec : specs)
    if (spec.callers.script) tools.push_back(&spec);
  std::ranges::sort(tools, {}, [](const ToolSpec* spec) { return std::tie(spec->name_space, spec->name); });
  return tools;
}

}  // namespace toolcell::catalog
