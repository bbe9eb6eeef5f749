#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/items.hpp>
#include <toolcell/mcp.hpp>

#include "lines/container_lines.hpp"
#include "lines/input_line.hpp"
#include "lines/open_answers.hpp"
#include "lines/open_request.hpp"
#include "lines/session_output.hpp"

namespace toolcell::lines {

/// The tree of a few dozen tools, whose schemas compile in about a millisecond.
inline constexpr std::size_t quick_declaration_bytes = std::size_t{128} << 10U;

/// One session of the line protocol. It carries out the requests about the session, passes `toolcell.answer` to its
/// OpenAnswers, and items to its ItemSession. Used on the host's executor.
class LineSession : public std::enable_shared_from_this<LineSession> {
 public:
  /// May be called from any thread, and takes as long as the request's container and store do. Throws as
  /// Host::open_session and Session::import_store do. The servers of `request` are left to start_servers().
  LineSession(Host host, ContainerLines& containers, LineOutput& output, Json name, OpenRequest request);

  const Json& name() const { return name_; }
  const std::string& id() const { return session().id(); }
  const SessionOutput& output() const { return output_; }

  /// Starts the session's own MCP servers. `on_started` is not called if the session is closed first.
  void start_servers(std::vector<McpServer> servers, McpOptions options, std::function<void()> on_started);
  /// Writes an `mcp_list_tools` item for each of the host's servers, and then for each of the session's.
  void list_servers(std::span<const McpListing> shared) const;

  // These two may be called from any thread, once the servers have started.

  /// About the session's own servers, and about the rules of `policy` that match no tool.
  std::vector<std::string> warnings(const Policy& policy) const;
  /// The `toolcell.opened` line.
  Json greeting() const;

  bool uses_container() const { return shell_->uses_container(); }

  static bool takes_request(std::string_view type);
  /// Whether a request takes long enough to hold up other sessions, and so is for prepare_slow_request().
  static bool is_slow_request(const InputLine& line);
  /// `request` is the id, or null. Throws if the request cannot be carried out, and then writes no reply.
  void take_request(const Json& request, const Json& fields);
  /// Does the slow part, on any thread, and returns the rest. Either may throw as take_request() does.
  std::function<void()> prepare_slow_request(const Json& request, const InputLine& line) const;
  /// Takes an item, or the client's answer to something that it was asked.
  void take_item(InputLine& line);
  void send_item(Json item);
  void fail_call(const std::string& call_id, ToolError error) { answers_->fail_call(call_id, std::move(error)); }
  /// The start of a line about a call, with the request and cell that the call belongs to.
  Json line_about(std::string_view type, const CallContext& call) const;

  /// Says that the client will answer nothing more, and calls back when the open requests and calls have ended.
  void end_input(std::function<void()> on_idle);
  /// Calls `on_closed` after the last line about the session, and `on_gone` when its servers have stopped too.
  void close(std::function<void()> on_closed, std::function<void()> on_gone);

 private:
  using RequestHandler = void (LineSession::*)(const Json& request, const Json& fields);
  static RequestHandler handler_of(std::string_view type);

  Session& session() const { return items_->session(); }
  void open(OpenRequest request);
  EventHandler event_handler(EventChoice events) const;
  ItemOptions item_options(const OpenRequest& request) const;
  void stop_servers(std::function<void()> on_gone);

  /// Returns the warnings.
  std::vector<std::string> add_declared(const Json& fields) const;
  LineText export_store() const;
  LineText import_store(const InputLine& line) const;
  void answer(const Json& request, const Json& fields);
  void list_model_tools(const Json& request, const Json& fields);
  void add_tools(const Json& request, const Json& fields);
  void remove_tools(const Json& request, const Json& fields);
  void list_cells(const Json& request, const Json& fields);
  void report_sandbox(const Json& request, const Json& fields);
  void cancel(const Json& request, const Json& fields);
  void yield(const Json& request, const Json& fields);
  void interrupt(const Json& request, const Json& fields);
  /// For the requests that have nothing to report, and so are answered only if they have an id.
  void acknowledge(const Json& request) const;

  Host host_;
  ContainerLines* containers_;
  Json name_;
  SessionOutput output_;
  ModelToolOptions model_tools_;
  bool lists_model_tools_;
  Limits limits_;
  std::shared_ptr<OpenAnswers> answers_;
  std::shared_ptr<SessionShell> shell_ = std::make_shared<SessionShell>();
  /// Null until the first sandboxed command.
  std::shared_ptr<Json> sandbox_status_ = std::make_shared<Json>();
  std::vector<std::shared_ptr<SessionApi>> apis_;
  std::unique_ptr<ItemSession> items_;
  /// Null unless the session has servers of its own.
  std::unique_ptr<McpClient> mcp_;
  std::vector<McpListing> listings_;
  bool closed_ = false;
};

}  // namespace toolcell::lines
