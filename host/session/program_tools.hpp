#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "session/tool_set.hpp"

namespace toolcell::dispatch {

/// What a program finds in `tools`: the names that it started with, even in a process that has other tools.
class ProgramTools final : public ToolDirectory {
 public:
  ProgramTools(std::vector<std::string> keys, std::shared_ptr<const ToolView> present)
      : in_order_(std::move(keys)), keys_(in_order_.begin(), in_order_.end()), present_(std::move(present)) {}

  const std::string* find(const std::string& key) const override {
    const auto found = keys_.find(key);
    return found == keys_.end() ? nullptr : &*found;
  }

  std::vector<std::string> keys() const override { return in_order_; }

  std::vector<ToolInfo> describe() const override {
    std::vector<ToolInfo> infos;
    for (const std::string& key : in_order_) {
      const ToolPointer tool = present_->tool(key);
      infos.push_back({key, tool ? tool->description() : ""});
    }
    return infos;
  }

 private:
  std::vector<std::string> in_order_;
  std::unordered_set<std::string> keys_;
  std::shared_ptr<const ToolView> present_;
};

}  // namespace toolcell::dispatch
