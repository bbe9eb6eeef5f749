#include "catalog/script_tools.hpp"

#include <algorithm>
#include <tuple>

#include "base/script_name.hpp"

namespace toolcell::catalog {

SpecList pointers_to(std::span<const ToolSpec> specs) {
  SpecList pointers;
  pointers.reserve(specs.size());
  for (const ToolSpec& spec : specs) pointers.push_back(&spec);
  return pointers;
}

std::string name_in_scripts(const ToolSpec& spec) {
  return script_name(spec.script_name.empty() ? qualified_name(spec.name_space, spec.name) : spec.script_name);
}

SpecList script_tools_in_order(SpecList specs) {
  std::erase_if(specs, [](const ToolSpec* spec) { return !spec->callers.script; });
  std::ranges::sort(specs, {}, [](const ToolSpec* spec) { return std::tie(spec->name_space, spec->name); });
  return specs;
}

}  // namespace toolcell::catalog
