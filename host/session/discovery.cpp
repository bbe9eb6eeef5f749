#include "session/discovery.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/concat.hpp"
#include "catalog/prompt.hpp"
#include "catalog/search_answer.hpp"
#include "catalog/search_index.hpp"
#include "catalog/write_tools.hpp"
#include "cells/pacing.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::size_t most_search_results = 100;

catalog::SpecList specs_of(const std::vector<ToolPointer>& tools) {
  catalog::SpecList specs;
  specs.reserve(tools.size());
  for (const ToolPointer& tool : tools) specs.push_back(&tool->tool.spec);
  return specs;
}

/// The tool as it is declared for direct calls. It is loaded now, and scripts run here and not with the provider.
ToolSpec for_direct_calls(ToolSpec spec, const ModelToolOptions& options) {
  spec.defer_loading = false;
  spec.callers = {};
  return options.functions_only ? catalog::as_function(std::move(spec)) : spec;
}

bool can_be_found(const RegisteredTool& tool, bool direct) {
  const Callers& callers = tool.tool.spec.callers;
  return tool.key != search_tool_key && (callers.script || (direct && callers.direct));
}

/// The tools to declare beside `exec` and `wait`, by namespace and name.
std::vector<ToolPointer> direct_tools(const ToolView& tools, bool mixed, bool has_search) {
  std::vector<ToolPointer> direct = tools.all();
  // A deferred tool waits for a search, if there is one to wait for.
  std::erase_if(direct, [&](const ToolPointer& tool) {
    const ToolSpec& spec = tool->tool.spec;
    const bool wanted = mixed || !spec.callers.script || tool->key == search_tool_key;
    return !wanted || !spec.callers.direct || (spec.defer_loading && has_search);
  });
  for (const ToolPointer& tool : direct) {
    if (!is_cell_tool(tool->key)) continue;
    throw std::invalid_argument(
        concat("the tool `", tool->key, "` cannot be declared for direct calls: the model has one already"));
  }
  std::ranges::sort(direct, {},
                    [](const ToolPointer& tool) { return std::tie(tool->tool.spec.name_space, tool->tool.spec.name); });
  return direct;
}

}  // namespace

/// The tools that one kind of caller could find at one moment, in the form that a ToolSearch takes.
struct Discovery::CustomSearchInput {
  ToolView view;
  std::vector<ToolPointer> tools{};
  std::vector<ToolSpec> specs{};
};

Discovery::Discovery(const SessionOptions& options, std::function<void(const std::string&)> warn)
    : prompt_{.lenient = options.cells.lenient,
              .max_output_tokens = std::min(options.max_output_tokens.value_or(cells::default_output_tokens),
                                            options.cells.pacing.max_output_tokens),
              .max_prompt_bytes = options.max_prompt_bytes},
      custom_search_(options.search),
      warn_(std::move(warn)) {}

bool Discovery::defers_some_of(const ToolView& tools) const {
  return tools.has_deferred() ||
         (has_budget() && !catalog::exec_prompt(specs_of(tools.all()), prompt_).over_budget.empty());
}

Discovery::Declared Discovery::declare_exec_and_wait(const ToolView& tools, const ModelToolOptions& options,
                                                     bool has_search) const {
  PromptOptions prompt = prompt_;
  prompt.tool_search = has_search;
  prompt.freeform_exec = catalog::has_freeform_tools(options.format) && !options.functions_only;
  auto [exec, over_budget] = catalog::exec_prompt(specs_of(tools.all()), prompt);
  if (const auto warning = catalog::prompt_size_warning(exec, prompt)) warn_(*warning);

  Declared declared{write_tool_list(std::array{std::move(exec), wait_spec(prompt)}, options.format)};
  if (!options.mixed || !has_search) return declared;
  for (const ToolSpec* spec : over_budget) declared.over_budget.insert(catalog::name_in_scripts(*spec));
  return declared;
}

Json Discovery::model_tools(const ToolView& tools, const ModelToolOptions& options) {
  const bool has_search = tools.find(search_tool_key) != nullptr;
  const std::vector<ToolPointer> direct = direct_tools(tools, options.mixed, has_search);

  const std::scoped_lock lock(mutex_);
  Declared& declared = declared_[{options.format, options.mixed, options.functions_only}];
  if (declared.list.is_null()) declared = declare_exec_and_wait(tools, options, has_search);
  std::vector<ToolSpec> fresh;
  const auto declare = [&](const ToolPointer& tool) {
    if (declared.keys.insert(tool->unique_name).second) fresh.push_back(for_direct_calls(tool->tool.spec, options));
  };
  for (const ToolPointer& tool : direct) {
    if (!declared.over_budget.contains(tool->key)) declare(tool);
  }
  for (const ToolPointer& tool : loaded_) {
    if (tool->tool.spec.defer_loading || declared.over_budget.contains(tool->key)) declare(tool);
  }
  catalog::append_tools(declared.list, fresh, options.format);
  return declared.list;
}

Discovery::Found Discovery::search_indexes(const ToolView& tools, std::string_view query, std::size_t limit,
                                           bool direct) {
  std::vector<const catalog::SearchIndex*> indexes;
  for (const auto& set : tools.sets()) indexes.push_back(&set->index());
  const auto tool_at = [&](catalog::ToolPosition at) -> const ToolPointer& {
    return tools.sets()[at.index]->in_order()[at.tool];
  };
  const auto is_eligible = [&](catalog::ToolPosition at) {
    return can_be_found(*tool_at(at), direct) && !tools.is_hidden(*tool_at(at), at.index);
  };
  const catalog::SearchResult result = catalog::search(indexes, query, limit, is_eligible);
  Found found{.first_is_named = result.first_is_named};
  for (const catalog::ToolPosition at : result.positions) found.tools.push_back(tool_at(at));
  return found;
}

Discovery::Found Discovery::search_with_custom(const ToolView& tools, std::string_view query, std::size_t limit,
                                               bool direct) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<const CustomSearchInput>& cached = custom_search_inputs_[direct];
  if (!cached || !cached->view.same_tools_as(tools)) {
    auto fresh = std::make_shared<CustomSearchInput>(CustomSearchInput{tools, tools.all()});
    std::erase_if(fresh->tools, [&](const ToolPointer& tool) { return !can_be_found(*tool, direct); });
    for (const ToolPointer& tool : fresh->tools) fresh->specs.push_back(tool->tool.spec);
    cached = std::move(fresh);
  }
  const std::shared_ptr<const CustomSearchInput> input = cached;
  lock.unlock();

  Found found;
  for (const std::size_t position : custom_search_(input->specs, query, limit))
    found.tools.push_back(input->tools.at(position));
  found.first_is_named = !found.tools.empty() && found.tools.front()->key == query;
  return found;
}

Json Discovery::search(const ToolView& tools, const Json& arguments, bool direct) {
  const std::string query = arguments.at("query");
  const Json asked = arguments.value("limit", Json());
  const std::size_t limit = asked.is_number()
                                ? static_cast<std::size_t>(std::clamp<double>(asked, 0, most_search_results))
                                : default_search_limit;
  const Found found =
      custom_search_ ? search_with_custom(tools, query, limit, direct) : search_indexes(tools, query, limit, direct);
  catalog::SearchAnswer answer = catalog::search_answer(specs_of(found.tools), found.first_is_named);

  const std::scoped_lock lock(mutex_);
  for (const ToolPointer& tool : std::span(found.tools).first(direct ? answer.declared : 0)) {
    if (tool->tool.spec.callers.direct && !is_cell_tool(tool->key) && loaded_keys_.insert(tool->key).second)
      loaded_.push_back(tool);
  }
  return std::move(answer.value);
}

}  // namespace toolcell::dispatch
