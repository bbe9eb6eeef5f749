#include "session/discovery.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/concat.hpp"
#include "cells/pacing.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::string_view search_key = "tool_search";
constexpr std::size_t most_search_results = 100;

/// Declares tools for direct calls. They are loaded now, and scripts run here and not with the provider.
void declare(Json& list, std::vector<ToolSpec> specs, ToolFormat format) {
  for (ToolSpec& spec : specs) {
    spec.defer_loading = false;
    spec.callers = {};
  }
  const Json entries = write_tool_list(specs, format);
  list.insert(list.end(), entries.begin(), entries.end());
}

}  // namespace

/// The tools that one kind of caller can find, as they were at one moment.
struct Discovery::Searchable {
  ToolView view;
  std::vector<ToolPointer> tools{};
  std::vector<ToolSpec> specs{};
  std::optional<ToolIndex> index{};
};

Discovery::Discovery(const SessionOptions& options)
    : prompt_{.lenient = options.cells.lenient,
              .max_output_tokens = std::min(options.max_output_tokens.value_or(cells::default_output_tokens),
                                            options.cells.pacing.max_output_tokens)},
      custom_search_(options.search) {}

Json Discovery::model_tools(const ToolView& tools, const ModelToolOptions& options) {
  PromptOptions prompt = prompt_;
  prompt.tool_search = tools.find(std::string(search_key)) != nullptr;
  std::vector<ToolPointer> direct = tools.all();
  // A deferred tool waits for a search, if there is one to wait for.
  std::erase_if(direct, [&](const ToolPointer& tool) {
    const ToolSpec& spec = tool->tool.spec;
    const bool wanted = options.mixed || !spec.callers.script || spec.name == search_key;
    return !wanted || !spec.callers.direct || (spec.defer_loading && prompt.tool_search);
  });
  for (const ToolPointer& tool : direct) {
    if (!is_cell_tool(tool->key)) continue;
    throw std::invalid_argument(
        concat("the tool `", tool->key, "` cannot be declared for direct calls: the model has one already"));
  }
  std::ranges::sort(direct, {},
                    [](const ToolPointer& tool) { return std::tie(tool->tool.spec.name_space, tool->tool.spec.name); });

  const std::scoped_lock lock(mutex_);
  Declared& declared = declared_[{options.format, options.mixed}];
  if (declared.list.is_null()) declared.list = exec_and_wait(tools.specs(), prompt, options.format);
  std::vector<ToolSpec> fresh;
  for (const ToolPointer& tool : direct) {
    if (declared.keys.insert(tool->key).second) fresh.push_back(tool->tool.spec);
  }
  declare(declared.list, std::move(fresh), options.format);
  for (const ToolPointer& tool : loaded_) {
    if (declared.keys.insert(tool->key).second) declare(declared.list, {tool->tool.spec}, options.format);
  }
  return declared.list;
}

std::shared_ptr<const Discovery::Searchable> Discovery::searchable(const ToolView& tools, bool direct) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Searchable>& cached = searchables_[direct];
  if (cached && cached->view.same_tools_as(tools)) return cached;

  auto fresh = std::make_shared<Searchable>(Searchable{tools});
  for (const ToolPointer& tool : tools.all()) {
    const Callers& callers = tool->tool.spec.callers;
    if (tool->key == search_key || (!callers.script && !(direct && callers.direct))) continue;
    fresh->tools.push_back(tool);
    fresh->specs.push_back(tool->tool.spec);
  }
  if (!custom_search_) fresh->index.emplace(fresh->specs);
  cached = std::move(fresh);
  return cached;
}

Json Discovery::search(const ToolView& tools, const Json& arguments, bool direct) {
  const std::shared_ptr<const Searchable> among = searchable(tools, direct);
  const std::string query = arguments.at("query");
  const Json asked = arguments.value("limit", Json());
  const std::size_t limit = asked.is_number()
                                ? static_cast<std::size_t>(std::clamp<double>(asked, 0, most_search_results))
                                : default_search_limit;

  Json found = Json::array();
  for (const std::size_t position :
       among->index ? among->index->search(query, limit) : custom_search_(among->specs, query, limit)) {
    const ToolPointer& tool = among->tools.at(position);
    const ToolSpec& spec = tool->tool.spec;
    found.push_back({{"name", tool->key}, {"description", spec.description}, {"signature", tool_signature(spec)}});
    const std::scoped_lock lock(mutex_);
    if (direct && spec.defer_loading && spec.callers.direct && !is_cell_tool(tool->key) &&
        loaded_keys_.insert(tool->key).second)
      loaded_.push_back(tool);
  }
  return {{"tools", std::move(found)}};
}

}  // namespace toolcell::dispatch
