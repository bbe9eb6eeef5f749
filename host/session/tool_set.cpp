#include "session/tool_set.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <stdexcept>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/script_name.hpp"
#include "base/text.hpp"
#include "catalog/script_tools.hpp"
#include "catalog/search_index.hpp"
#include "policy/glob.hpp"

namespace toolcell::dispatch {
namespace {

/// Built-in tools are never renamed, so there is no more to copy than the definition.
ToolPointer with_key(const RegisteredTool& original, const std::string& key) {
  Tool tool = original.tool;
  tool.spec.script_name = key;
  return std::make_shared<RegisteredTool>(std::move(tool));
}

/// Spells punctuation as scripts do, but keeps wildcards and the letters outside ASCII.
std::string with_plain_punctuation(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return static_cast<unsigned char>(c) < 0x80 && !is_alphanumeric(c) && c != '*'; }, '_');
  return name;
}

/// Looks for the most exact kind of name first, in each of the sets from the last.
ToolPointer find_named(const ToolSets& sets, const std::string& name, const std::string& name_space) {
  const std::string declared = qualified_name(name_space, name);
  using Lookup = ToolPointer (ToolSet::*)(const std::string&) const;
  const std::array<std::pair<Lookup, std::string>, 3> lookups{
      {{&ToolSet::by_key, catalog::unique_name(name_space, name)},
       {&ToolSet::by_other_name, declared},
       {&ToolSet::by_key, script_name(declared)}}};
  for (const auto& [lookup, spelling] : lookups) {
    for (const auto& set : std::views::reverse(sets)) {
      if (ToolPointer tool = (*set.*lookup)(spelling)) return tool;
    }
  }
  return nullptr;
}

}  // namespace

RegisteredTool::RegisteredTool(Tool definition, Contract::Checks checks)
    : tool(std::move(definition)),
      key(catalog::name_in_scripts(tool.spec)),
      unique_name(catalog::unique_name(tool.spec.name_space, tool.spec.name)),
      contract(tool.spec, key, checks) {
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

std::optional<Policy> RegisteredTool::own_policy(const Policy& policy) const {
  const ToolSpec& spec = tool.spec;
  if (spec.script_name.empty() && catalog::is_ascii(spec.name) && catalog::is_ascii(spec.name_space))
    return std::nullopt;
  const std::string declared = qualified_name(spec.name_space, spec.name);
  Policy own = policy;
  std::erase_if(own.rules, [&](const PolicyRule& rule) {
    if (rule.tool.empty() || policy::name_matches(rule.tool, declared)) return false;
    if (!catalog::is_ascii(rule.tool))
      return !policy::name_matches(with_plain_punctuation(rule.tool), with_plain_punctuation(declared));
    // A spelling that several tools share restricts them all, but allows none of those that were renamed.
    const bool restricts = rule.decision != Decision::allow && policy::tool_matches(rule.tool, script_name(declared));
    return !restricts && !policy::tool_matches(rule.tool, key);
  });
  for (PolicyRule& rule : own.rules) {
    // A pattern stays one, since a rule that names its tool wins over those that do not.
    if (!rule.tool.empty()) rule.tool = rule.tool.find('*') == std::string::npos ? key : "*";
  }
  return own;
}

void ToolSet::add(ToolPointer tool, const ToolSet& outer) {
  const auto [key, renamed] = names_.add(tool->tool.spec, outer.names_);
  if (renamed) {
    ToolPointer& rival = in_order_[positions_.at(*renamed)];
    rival = with_key(*rival, *renamed);
  }
  if (key != tool->key) tool = with_key(*tool, key);
  if (tool->tool.spec.defer_loading) ++deferred_;
  positions_.emplace(tool->unique_name, in_order_.size());
  in_order_.push_back(std::move(tool));
  index_ = std::make_shared<LazyIndex>();
}

void ToolSet::remove(const ToolPointer& tool) {
  const std::size_t removed = positions_.extract(tool->unique_name).mapped();
  for (auto& [name, position] : positions_) position -= position > removed ? 1 : 0;
  in_order_.erase(in_order_.begin() + static_cast<std::ptrdiff_t>(removed));
  names_.remove(tool->tool.spec);
  if (tool->tool.spec.defer_loading) --deferred_;
  index_ = std::make_shared<LazyIndex>();
}

ToolPointer ToolSet::by_unique_name(const std::string* name) const {
  return name == nullptr ? nullptr : in_order_[positions_.at(*name)];
}

ToolPointer ToolSet::by_key(const std::string& key) const { return by_unique_name(names_.find_key(key)); }

ToolPointer ToolSet::by_other_name(const std::string& name) const {
  return by_unique_name(names_.find_other_name(name));
}

const catalog::SearchIndex& ToolSet::index() const {
  std::call_once(index_->built, [this] {
    catalog::SpecList specs;
    for (const ToolPointer& tool : in_order_) specs.push_back(&tool->tool.spec);
    index_->index = std::make_shared<catalog::SearchIndex>(specs);
  });
  return *index_->index;
}

ToolSet& ToolRegistry::writable() {
  // Taking and dropping a copy orders our writes after the reads of whoever has just let go. use_count() alone does
  // not.
  const bool is_shared = std::shared_ptr(tools_).use_count() > 2;
  if (is_shared) tools_ = std::make_shared<ToolSet>(*tools_);
  return *tools_;
}

void ToolRegistry::add(ToolPointer tool, const ToolSet& outer) {
  const std::scoped_lock lock(mutex_);
  writable().add(std::move(tool), outer);
}

bool ToolRegistry::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const ToolPointer tool = find_named({tools_}, name, "");
  if (tool) writable().remove(tool);
  return tool != nullptr;
}

std::shared_ptr<const ToolSet> ToolRegistry::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return tools_;
}

ToolView::ToolView(std::shared_ptr<const ToolSet> host, const ToolSets& shared,
                   std::shared_ptr<const ToolSet> session) {
  sets_.reserve(shared.size() + 2);
  sets_.push_back(std::move(host));
  sets_.insert(sets_.end(), shared.begin(), shared.end());
  sets_.push_back(std::move(session));
}

ToolPointer ToolView::tool(const std::string& key) const {
  for (const auto& set : std::views::reverse(sets_)) {
    if (ToolPointer found = set->by_key(key)) return found;
  }
  return nullptr;
}

ToolPointer ToolView::named(const std::string& name, const std::string& name_space) const {
  const ToolPointer found = find_named(sets_, name, name_space);
  return found ? tool(found->key) : nullptr;
}

bool ToolView::is_hidden(const RegisteredTool& tool, std::size_t position) const {
  return std::ranges::any_of(std::span(sets_).subspan(position + 1),
                             [&](const auto& set) { return set->by_key(tool.key) != nullptr; });
}

bool ToolView::has_deferred() const { return std::ranges::any_of(sets_, &ToolSet::has_deferred); }

std::vector<ToolPointer> ToolView::all() const {
  std::vector<ToolPointer> tools;
  for (std::size_t position = 0; position < sets_.size(); ++position) {
    for (const ToolPointer& one : sets_[position]->in_order()) {
      if (!is_hidden(*one, position)) tools.push_back(one);
    }
  }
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
