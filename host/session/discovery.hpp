#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <toolcell/catalog.hpp>
#include <toolcell/session.hpp>

#include "session/tool_set.hpp"

namespace toolcell::dispatch {

/// How a model learns of a session's tools: from its prompt, and by searching. Any thread may use it.
class Discovery {
 public:
  explicit Discovery(const SessionOptions& options);

  /// See Session::model_tools.
  Json model_tools(const ToolView& tools, const ModelToolOptions& options);

  /// The handler of `tool_search`. What a direct call finds is declared by model_tools() from then on.
  Json search(const ToolView& tools, const Json& arguments, bool direct);

 private:
  struct Searchable;
  /// What a model has been told so far.
  struct Declared {
    Json list{};
    std::set<std::string> keys{};
  };

  std::shared_ptr<const Searchable> searchable(const ToolView& tools, bool direct);

  PromptOptions prompt_;
  ToolSearch custom_search_;

  std::mutex mutex_;
  /// By format, and whether mixed.
  std::map<std::pair<ToolFormat, bool>, Declared> declared_;
  /// In the order in which searches found them.
  std::vector<ToolPointer> loaded_;
  std::set<std::string> loaded_keys_;
  /// For scripts, and for direct calls.
  std::map<bool, std::shared_ptr<const Searchable>> searchables_;
};

}  // namespace toolcell::dispatch
