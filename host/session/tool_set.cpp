#include "session/tool_set.hpp"

#include <stdexcept>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "catalog/script_tools.hpp"

namespace toolcell::dispatch {
namespace {

ToolPointer find_in(const ToolSet& tools, const std::string& key) {
  const auto entry = tools.by_key.find(key);
  return entry == tools.by_key.end() ? nullptr : entry->second;
}

std::string declared_name(const ToolPointer& tool) {
  return qualified_name(tool->tool.spec.name_space, tool->tool.spec.name);
}

}  // namespace

RegisteredTool::RegisteredTool(Tool definition, Contract::Checks checks)
    : tool(std::move(definition)), key(catalog::name_in_scripts(tool.spec)), contract(tool.spec, key, checks) {
  if (tool.spec.name.empty()) throw std::invalid_argument("a tool needs a name");
  if (is_cell_tool(key) && tool.spec.callers.direct && !tool.spec.callers.script) {
    throw std::invalid_argument(
        concat("a tool for direct calls cannot be named `", key, "`: the model has one already"));
  }
  const bool has_handler = std::visit([](const auto& handler) { return handler != nullptr; }, tool.handler);
  if (!has_handler && !std::holds_alternative<ClientHandler>(tool.handler)) {
    throw std::invalid_argument(concat("tool `", key, "` has no handler"));
  }
}

bool RegisteredTool::goes_to_session_client() const {
  const auto* on_call = std::get_if<ClientHandler>(&tool.handler);
  return on_call != nullptr && !*on_call;
}

const std::string& RegisteredTool::description() const {
  std::call_once(described_, [this] { description_ = describe_tool(tool.spec); });
  return description_;
}

ToolSet& ToolRegistry::writable() {
  if (tools_.use_count() > 1) tools_ = std::make_shared<ToolSet>(*tools_);
  return *tools_;
}

void ToolRegistry::add(ToolPointer tool, const ToolSet& others) {
  const std::scoped_lock lock(mutex_);
  for (const ToolPointer& rival : {find_in(*tools_, tool->key), find_in(others, tool->key)}) {
    if (!rival) continue;
    throw std::invalid_argument(concat("the tools `", declared_name(rival), "` and `", declared_name(tool),
                                       "` would both be tools.", tool->key));
  }
  ToolSet& tools = writable();
  if (tool->tool.spec.defer_loading) ++tools.deferred;
  tools.by_key.emplace(tool->key, tool);
  tools.in_order.push_back(std::move(tool));
}

bool ToolRegistry::remove(const std::string& name) {
  const std::string key = script_name(name);
  const std::scoped_lock lock(mutex_);
  const ToolPointer tool = find_in(*tools_, key);
  if (!tool) return false;
  ToolSet& tools = writable();
  if (tool->tool.spec.defer_loading) --tools.deferred;
  tools.by_key.erase(key);
  std::erase(tools.in_order, tool);
  return true;
}

std::shared_ptr<const ToolSet> ToolRegistry::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return tools_;
}

ToolPointer ToolView::tool(const std::string& key) const {
  const ToolPointer own = find_in(*session_, key);
  return own ? own : find_in(*host_, key);
}

std::vector<ToolPointer> ToolView::all() const {
  std::vector<ToolPointer> tools;
  for (const ToolPointer& shared : host_->in_order) {
    if (!session_->by_key.contains(shared->key)) tools.push_back(shared);
  }
  tools.insert(tools.end(), session_->in_order.begin(), session_->in_order.end());
  return tools;
}

std::vector<ToolSpec> ToolView::specs() const {
  std::vector<ToolSpec> specs;
  for (const ToolPointer& one : all()) specs.push_back(one->tool.spec);
  return specs;
}

const std::string* ToolView::find(const std::string& key) const {
  const ToolPointer found = tool(key);
  return found && found->tool.spec.callers.script ? &found->key : nullptr;
}

std::vector<std::string> ToolView::keys() const {
  std::vector<std::string> keys;
  for (const ToolPointer& one : all()) {
    if (one->tool.spec.callers.script) keys.push_back(one->key);
  }
  return keys;
}

std::vector<ToolInfo> ToolView::describe() const {
  std::vector<ToolInfo> infos;
  for (const ToolPointer& one : all()) {
    if (one->tool.spec.callers.script) infos.push_back({one->key, one->description()});
  }
  return infos;
}

}  // namespace toolcell::dispatch
