#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "session/tool_set.hpp"

namespace toolcell::responses {

/// Which of a session's tools programs may call.
struct ProgramReach {
  /// Beside those whose Callers say so.
  std::vector<std::string> built_in{};
  /// The deferred tools that a search has found.
  std::set<std::string> loaded{};

  bool allows(const dispatch::RegisteredTool& tool) const {
    return tool.key != "tool_search" && (tool.tool.spec.callers.program || std::ranges::count(built_in, tool.key) > 0);
  }

  /// The tools of a program that starts now.
  std::vector<std::string> keys(const dispatch::ToolView& tools) const {
    std::vector<std::string> reached;
    for (const dispatch::ToolPointer& tool : tools.all()) {
      if (allows(*tool) && (!tool->tool.spec.defer_loading || loaded.contains(tool->key))) reached.push_back(tool->key);
    }
    return reached;
  }
};

/// What a program finds in `tools`: the names that it started with, even in a process that has other tools.
class ProgramTools final : public ToolDirectory {
 public:
  ProgramTools(std::vector<std::string> keys, std::shared_ptr<const dispatch::ToolView> present)
      : in_order_(std::move(keys)), keys_(in_order_.begin(), in_order_.end()), present_(std::move(present)) {}

  const std::string* find(const std::string& key) const override {
    const auto found = keys_.find(key);
    return found == keys_.end() ? nullptr : &*found;
  }

  std::vector<std::string> keys() const override { return in_order_; }

  std::vector<ToolInfo> describe() const override {
    std::vector<ToolInfo> infos;
    for (const std::string& key : in_order_) {
      const dispatch::ToolPointer tool = present_->tool(key);
      infos.push_back({key, tool ? tool->description() : ""});
    }
    return infos;
  }

 private:
  std::vector<std::string> in_order_;
  std::unordered_set<std::string> keys_;
  std::shared_ptr<const dispatch::ToolView> present_;
};

}  // namespace toolcell::responses
