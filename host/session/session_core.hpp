#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <toolcell/runtime.hpp>
#include <toolcell/session.hpp>

#include "cells/service.hpp"
#include "session/discovery.hpp"
#include "session/dispatcher.hpp"
#include "session/workspace_tools.hpp"

namespace toolcell::dispatch {

/// Joins a session's parts: its cells, its tools, and the dispatcher between them. Any thread may use it.
class SessionCore {
 public:
  SessionCore(const std::shared_ptr<HostCore>& host, SessionOptions options);

  static const std::shared_ptr<SessionCore>& of(const Session& session) { return session.core_; }

  /// Only while the Session lives.
  const cells::Service& service() const { return cells::Service::of(host_.lock()->runtime); }
  HostShared& shared() { return *shared_; }
  Dispatcher& dispatcher() { return *dispatcher_; }
  RawSession& cells() { return cells_; }
  Discovery& discovery() { return *discovery_; }
  ToolView tools() const;
  std::vector<std::string> add(Tool tool);
  bool remove(const std::string& key) { return own_tools_->remove(key); }

  void exec(std::string text, ObserveOptions options, detail::Handler<Observed> handler,
            decltype(CellHooks::on_start) on_start = {});
  void call(std::string name, JsonText arguments, detail::Handler<void(ToolResult)> handler);
  std::optional<std::size_t> default_budget() const { return default_budget_; }
  /// What joins a cell to the dispatcher and to those who watch the session.
  CellHooks hooks_for(const std::string& source, const std::shared_ptr<const ToolView>& view) const;
  void interrupt();
  void close(detail::Handler<void()> handler);
  /// Asks the running tools to stop now, even if the executor never runs again.
  void request_stop() { dispatcher_->request_stop(); }

 private:
  void add_built_in_tools(const SessionOptions& options);
  void add(ToolPointer tool);

  std::weak_ptr<HostCore> host_;
  std::shared_ptr<HostShared> shared_;
  RawSession cells_;
  std::shared_ptr<Dispatcher> dispatcher_;
  std::shared_ptr<ToolRegistry> own_tools_ = std::make_shared<ToolRegistry>();
  std::shared_ptr<Discovery> discovery_;
  std::shared_ptr<WorkspaceTools> workspace_;
  std::optional<std::size_t> default_budget_;
  std::size_t source_bytes_;
  decltype(CellHooks::on_output) on_output_;
  decltype(CellHooks::on_notification) on_notification_;
};

}  // namespace toolcell::dispatch
