#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include <toolcell/host.hpp>
#include <toolcell/mcp.hpp>

#include "mcp_server/client.hpp"
#include "mcp_server/script_session.hpp"
#include "schema/schema.hpp"

namespace toolcell::mcp_server {

struct ScriptToolsOptions {
  /// What each session is opened with. Its handlers of events and notifications are replaced.
  SessionOptions session{};
  ApprovalText approval_text{};
  /// Whether calls that name no session share one, as suits a server with one client. Otherwise `exec` opens a new one.
  bool default_session = false;
  /// Sessions that have a handle.
  std::size_t sessions = 1024;
  /// As Server::instance.
  std::string instance{};
};

/// `exec`, `wait` and `tool_search`, over the tools that a host has. Use it on the host's executor.
class ScriptTools : public ToolProvider {
 public:
  /// Throws as Host::open_session does.
  ScriptTools(Host host, ScriptToolsOptions options);

  const Json& declarations() const override { return declarations_; }
  void start(const std::shared_ptr<Call>& call) override;
  bool follows_earlier_work(std::string_view name) const override { return name == "wait"; }

  /// For Server::instructions.
  static std::string instructions();
  /// Passes another server's question on to the user whose script called it. It is dismissed if that is not one user.
  void relay(const McpElicitation& question, const std::function<void(McpAnswer)>& reply);
  /// Whether a session that has a handle has a script that runs, or whose result has not been collected.
  bool has_open_scripts() const { return sessions_.find_if(std::mem_fn(&ScriptSession::has_open_scripts)) != nullptr; }
  /// Closes the sessions that have had no call since `time`, apart from the default one.
  void expire(Time time);
  /// Closes every session and refuses later calls. Calls `done` when the commands that they started are gone.
  void close(std::function<void()> done);

 private:
  /// A session, and its handle unless it is the default one.
  struct NamedSession {
    std::shared_ptr<ScriptSession> session{};
    std::string handle{};
    bool is_new = false;
  };

  NamedSession find_or_open(const std::string& handle, bool may_open);
  void answer_in_session(const std::shared_ptr<Call>& call, const Json& arguments);
  void search(const std::shared_ptr<Call>& call);

  Host host_;
  ScriptToolsOptions options_;
  /// Runs no script, but knows the tools.
  Session catalog_;
  Json declarations_ = Json::array();
  std::map<std::string, schema::Schema> schemas_;
  /// The tools that a search finds though only a direct call could reach them.
  std::set<std::string, std::less<>> not_for_scripts_;
  std::shared_ptr<ScriptSession> default_;
  HandleTable<ScriptSession> sessions_;
  bool closed_ = false;
};

}  // namespace toolcell::mcp_server
