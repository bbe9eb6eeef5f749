#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include <toolcell/runtime.hpp>
#include <toolcell/session.hpp>

#include "session/discovery.hpp"
#include "session/dispatcher.hpp"
#include "session/workspace_tools.hpp"

namespace toolcell::dispatch {

/// Who watches one cell, beside those who watch its session. Each is optional.
struct CellWatchers {
  std::function<void(const std::string& cell_id)> on_start{};
  std::function<void(const OutputItem& item)> on_output{};
};

/// `first`, with what it leaves unset taken from `second`.
ObserveOptions with_fallback(ObserveOptions first, const ObserveOptions& second);

/// Joins a session's parts: its cells, its tools, and the dispatcher between them. Any thread may use it.
class SessionCore {
 public:
  SessionCore(const std::shared_ptr<HostCore>& host, SessionOptions options);

  static const std::shared_ptr<SessionCore>& of(const Session& session) { return session.core_; }

  const CellSettings& settings() const { return settings_; }
  /// Reports one of the library's own faults.
  void diagnose(std::string message) const { on_diagnostic_({std::move(message), cells_.id()}); }
  HostShared& shared() { return *shared_; }
  Dispatcher& dispatcher() { return *dispatcher_; }
  RawSession& cells() { return cells_; }
  Discovery& discovery() { return *discovery_; }
  const ImageShrinker& image_shrinker() const { return shrink_image_; }
  ToolView tools() const;
  Json model_tools(const ModelToolOptions& options);
  std::vector<std::string> add(Tool tool);
  bool remove(const std::string& key) { return own_tools_->remove(key); }

  void exec(std::string text, ObserveOptions options, detail::Handler<Observed> handler, RequestContext context = {},
            CellWatchers watchers = {});
  void call(const std::string& name, JsonText arguments, detail::Handler<void(ToolResult)> handler);
  std::optional<std::size_t> default_budget() const { return default_budget_; }
  ObserveOptions with_default_budget(const ObserveOptions& options) const {
    return with_fallback(options, {.max_output_tokens = default_budget_});
  }
  /// A direct call with a new id, for dispatch().
  ToolCall new_call(std::string name, JsonText arguments, RequestContext context) const;
  /// Moves to the strand, and gives the call to the dispatcher.
  void dispatch(ToolCall call, ToolPointer tool, Delivery deliver);
  void cancel_call(std::string call_id);
  /// What joins a cell to the dispatcher and to those who watch the session.
  CellHooks hooks_for(const std::string& source, const std::shared_ptr<const ToolView>& view,
                      RequestContext context = {}, CellWatchers watchers = {}) const;
  void interrupt();
  void close(detail::Handler<void()> handler);
  /// Asks the running tools to stop now, even if the executor never runs again.
  void request_stop() { dispatcher_->request_stop(); }

 private:
  void add_built_in_tools(const SessionOptions& options);
  bool lacks_needed_search() const;
  void add_search_tool();
  void add(ToolPointer tool);
  void add_shared(const std::shared_ptr<const ToolSet>& shared);
  Dispatcher::Context with_metadata(RequestContext context) const;

  std::weak_ptr<HostCore> host_;
  std::shared_ptr<HostShared> shared_;
  RawSession cells_;
  std::shared_ptr<Dispatcher> dispatcher_;
  /// Only the constructor changes it.
  ToolSets shared_sets_;
  std::shared_ptr<ToolRegistry> own_tools_ = std::make_shared<ToolRegistry>();
  std::shared_ptr<Discovery> discovery_;
  std::once_flag first_prompt_;
  ImageShrinker shrink_image_;
  std::shared_ptr<WorkspaceTools> workspace_;
  std::optional<std::size_t> default_budget_;
  CellSettings settings_;
  DiagnosticHandler on_diagnostic_;
  Json metadata_;
  bool output_in_events_;
  decltype(CellHooks::on_output) on_output_;
  decltype(CellHooks::on_notification) on_notification_;
};

}  // namespace toolcell::dispatch
