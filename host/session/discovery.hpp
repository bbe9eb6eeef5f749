#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <toolcell/catalog.hpp>
#include <toolcell/session.hpp>

#include "session/tool_set.hpp"

namespace toolcell::dispatch {

inline constexpr const char* search_tool_key = "tool_search";

/// How a model learns of a session's tools: from its prompt, and by searching. Any thread may use it.
class Discovery {
 public:
  /// `warn` is told of a very large prompt that has no budget.
  Discovery(const SessionOptions& options, std::function<void(const std::string&)> warn);

  bool has_budget() const { return prompt_.max_prompt_bytes.has_value(); }
  /// Whether the prompt would leave some of `tools` undeclared.
  bool defers_some_of(const ToolView& tools) const;

  /// See Session::model_tools.
  Json model_tools(const ToolView& tools, const ModelToolOptions& options);

  /// The handler of `tool_search`. What a direct call finds is declared by model_tools() from then on.
  Json search(const ToolView& tools, const Json& arguments, bool direct);

 private:
  /// What a model has been told so far.
  struct Declared {
    Json list{};
    /// The unique names of the tools in `list`.
    std::set<std::string> keys{};
    /// The tools that the budget has deferred. Kept only if they would otherwise be declared for direct calls.
    std::set<std::string> over_budget{};
  };
  struct Found {
    std::vector<ToolPointer> tools{};
    bool first_is_named = false;
  };
  struct CustomSearchInput;

  Declared declare_exec_and_wait(const ToolView& tools, const ModelToolOptions& options, bool has_search) const;
  static Found search_indexes(const ToolView& tools, std::string_view query, std::size_t limit, bool direct);
  Found search_with_custom(const ToolView& tools, std::string_view query, std::size_t limit, bool direct);

  PromptOptions prompt_;
  ToolSearch custom_search_;
  std::function<void(const std::string&)> warn_;

  std::mutex mutex_;
  /// By the members of ModelToolOptions.
  std::map<std::tuple<ToolFormat, bool, bool>, Declared> declared_;
  /// In the order in which searches found them.
  std::vector<ToolPointer> loaded_;
  std::set<std::string> loaded_keys_;
  /// For scripts, and for direct calls.
  std::map<bool, std::shared_ptr<const CustomSearchInput>> custom_search_inputs_;
};

}  // namespace toolcell::dispatch
