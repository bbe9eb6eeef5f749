#include <algorithm>
#include <iterator>

#include <toolcell/session.hpp>

#include "session/tool_set.hpp"

namespace toolcell {

SharedTools::SharedTools(std::vector<Tool> tools) {
  auto set = std::make_shared<dispatch::ToolSet>();
  const dispatch::ToolSet none;
  for (Tool& tool : tools) {
    auto registered = std::make_shared<dispatch::RegisteredTool>(std::move(tool));
    std::ranges::copy(registered->contract.warnings(), std::back_inserter(warnings_));
    set->add(std::move(registered), none);
  }
  set_ = std::move(set);
}

}  // namespace toolcell
