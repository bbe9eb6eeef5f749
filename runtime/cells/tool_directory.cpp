#include <unordered_map>

#include <toolcell/cell.hpp>

#include "base/script_name.hpp"

namespace toolcell {
namespace {

class FixedDirectory final : public ToolDirectory {
 public:
  explicit FixedDirectory(std::vector<ToolInfo> tools) : tools_(std::move(tools)) {
    names_.reserve(tools_.size());
    for (const ToolInfo& tool : tools_) {
      const auto [entry, is_new] = names_.try_emplace(script_name(tool.name), &tool.name);
      if (is_new) keys_.push_back(entry->first);
      if (*entry->second != entry->first) entry->second = &tool.name;
    }
  }

  const std::string* find(const std::string& key) const override {
    const auto entry = names_.find(key);
    return entry == names_.end() ? nullptr : entry->second;
  }
  std::vector<std::string> keys() const override { return keys_; }
  std::vector<ToolInfo> describe() const override { return tools_; }

 private:
  std::vector<ToolInfo> tools_;
  std::vector<std::string> keys_;
  std::unordered_map<std::string, const std::string*> names_;
};

}  // namespace

std::shared_ptr<const ToolDirectory> tool_directory(std::vector<ToolInfo> tools) {
  return std::make_shared<FixedDirectory>(std::move(tools));
}

}  // namespace toolcell
