#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/answer.hpp>
#include <toolcell/events.hpp>
#include <toolcell/policy.hpp>
#include <toolcell/runtime.hpp>
#include <toolcell/tool.hpp>
#include <toolcell/workspace.hpp>

namespace toolcell {
namespace dispatch {
struct HostCore;
class SessionCore;
class ToolSet;
}  // namespace dispatch

/// What becomes of a call that the policy asks about.
enum class Approvals {
  deny,
  /// An ApprovalRequested event goes out, and the harness must answer it.
  ask,
  allow,
};

/// Returns the positions in `tools` of at most `limit` that fit `query`, best first. Runs as a plain function tool
/// does.
using ToolSearch =
    std::function<std::vector<std::size_t>(std::span<const ToolSpec> tools, std::string_view query, std::size_t limit)>;

/// Returns a `data:` URL of at most `max_bytes` for the same image, or nothing if it cannot.
using ImageShrinker = std::function<std::optional<std::string>(std::string_view url, std::size_t max_bytes)>;

/// Tools that some of a host's sessions have. They are compiled and indexed once, however many sessions use them.
/// It never changes, so copies are cheap and any thread may use it.
class SharedTools {
 public:
  /// Throws as Host::add does.
  explicit SharedTools(std::vector<Tool> tools);

  /// Those that Host::add would return.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  friend class dispatch::SessionCore;

  std::shared_ptr<const dispatch::ToolSet> set_;
  std::vector<std::string> warnings_;
};

struct SessionOptions {
  /// A folder brings `exec_command`, `write_stdin`, `shell` and `apply_patch`. Empty for none of them.
  std::filesystem::path workspace{};
  /// Tools of this session alone, beside the host's.
  std::vector<Tool> tools{};
  /// Limits, pacing, time zone, locale and lenient mode.
  CellSettings cells{};
  /// The output budget of an observation that asks for none. Without one, output is returned as it is.
  std::optional<std::size_t> max_output_tokens = 10'000;

  SandboxOptions sandbox{};
  EnvironmentOptions environment{};
  ShellOptions shell{};
  /// Whether a patch keeps the files that it replaces, as `<name>.~N~`.
  bool patch_backups = false;

  Policy policy{};
  Approvals approvals = Approvals::deny;
  /// Whether arguments and results are checked against the tools' schemas. See also `result_check`.
  bool check_arguments = true;
  bool check_results = true;

  /// Offers `update_plan`, which comes to the harness as PlanUpdated.
  bool plan_tool = false;
  /// Offers `request_user_input`, which comes as QuestionsAsked. `Callers{.script = false}` is the usual choice.
  std::optional<Callers> question_tool{};
  /// Offers `tool_search`. It is offered anyway if a tool is deferred when the session opens, or `search` is given.
  bool tool_search = false;
  /// Replaces the built-in BM25 search.
  ToolSearch search{};

  /// Is told of the calls of client-owned tools that have no handler of their own. Without it they are rejected.
  ClientHandler on_client_call{};
  EventHandler on_event{};
  /// As in CellHooks. Without them, output and notifications come with the observations, as does the output of a
  /// cell that has a budget.
  std::function<void(const std::string& cell_id, OutputItem item)> on_output{};
  std::function<bool(const std::string& cell_id, std::string text)> on_notification{};

  /// What becomes of a result that does not fit, unless `check_results` is false or the tool says otherwise.
  ResultCheck result_check = ResultCheck::reject;
  /// A JSON object that is on every event and call of the session, such as the user's id. See RequestContext.
  Json metadata{};
  /// Whether CellEnded has the script's output.
  bool output_in_events = false;
  /// The most bytes for the description of `exec`. Past it, the largest namespaces and tools are deferred, and
  /// `tool_search` is offered. Without it, a description over 100 kB is reported as a Diagnostic.
  std::optional<std::size_t> max_prompt_bytes{};
  /// Is given each image in an answer() that is too large for some provider. It runs as a plain function tool does, and
  /// toolcell::image has one, shrink_image_url. Without it, Answer::to_model_output leaves such an image out.
  ImageShrinker shrink_image{};
  /// Further tools. As with the host's, Session::remove cannot remove them.
  std::vector<SharedTools> shared_tools{};
};

struct ModelToolOptions {
  ToolFormat format = ToolFormat::responses;
  /// Also declares the tools that scripts can call, for a model to call directly.
  bool mixed = false;
  /// Declares `exec` as a function of `{code}`, and other freeform tools as functions of `{input}`, even in a format
  /// that has custom tools. Most servers that imitate Chat Completions refuse those.
  bool functions_only = false;
};

/// What a model passed to `wait`: the arguments of Session::terminate if `terminate`, or else of Session::wait.
struct WaitInput {
  std::string cell_id{};
  bool terminate = false;
  ObserveOptions options{};
};

/// Throws std::invalid_argument with a message for the model.
WaitInput read_wait_input(const Json& arguments);

/// One conversation's cells, store, workspace and policy. It sees nothing of another session's.
class Session : public SessionBase {
 public:
  Session(Session&&) noexcept = default;
  Session& operator=(Session&& other) noexcept;
  /// Closes the session. It waits for that as close() does, unless the host runs on an executor of the harness's or
  /// this is the host's own thread.
  ~Session();

  /// The `tools` of a request to a model: `exec` and `wait`, then the tools that only direct calls can reach, then
  /// those that a direct search has loaded. Later calls only append (to a namespace, if it is there), so prompt caches
  /// hold: `exec` describes the tools that there were the first time, and scripts find later ones in ALL_TOOLS. Throws
  /// std::invalid_argument if a tool that would be declared is itself named `exec` or `wait`.
  Json model_tools(const ModelToolOptions& options = {}) const;

  /// The host's tools, the shared ones and then the session's, in the order of their registration.
  std::vector<ToolSpec> tools() const;
  /// The tool that has this name, as declared or as scripts spell it, or null.
  std::shared_ptr<const Tool> find_tool(std::string_view name) const;
  /// Searches as a model's call of `tool_search` does, even if the session does not offer that tool. `arguments` has
  /// `query`, a string, and may have `limit`. The result's `tools` each have `name`, `description` and `signature`.
  Json search_tools(const Json& arguments);
  /// As Host::add and Host::remove, for this session alone.
  std::vector<std::string> add(Tool tool);
  bool remove(std::string_view name);

  /// Answers any call that a model makes of model_tools(): `exec`, `wait` or a direct call. Whatever the model did
  /// wrong is in the answer, worded for the model, and is never thrown.
  ///
  /// Cancelling the operation terminates an `exec`'s script and cancels a direct call. A cancelled `wait` leaves the
  /// script running and its output uncollected. Each still completes with an answer that can be sent.
  Answer answer(ModelCall call);
  template <class Token = boost::asio::deferred_t>
  auto async_answer(ModelCall call, Token&& token = {}) {
    return detail::initiate<void(Answer)>(get_executor(), token, &start_answer, core_, std::move(call));
  }

  /// Runs a script until it ends or yields. `options` win over its `// @exec:` line, and that over the defaults.
  Observation exec(std::string source, ObserveOptions options = {});
  template <class Token = boost::asio::deferred_t>
  auto async_exec(std::string source, ObserveOptions options = {}, Token&& token = {}) {
    return detail::initiate<Observed>(get_executor(), token, &start_exec, core_, std::move(source), options);
  }

  /// Calls a tool as a model does, without a script, through the same checks and policy. `name` is as declared or as
  /// scripts spell it. Cancelling the operation cancels the call, whose error then has the code `cancelled`.
  ToolResult call(std::string name, JsonText arguments = {});
  template <class Token = boost::asio::deferred_t>
  auto async_call(std::string name, JsonText arguments = {}, Token&& token = {}) {
    return detail::initiate<void(ToolResult)>(get_executor(), token, &start_call, core_, std::move(name),
                                              std::move(arguments));
  }

  /// Ends every cell, call and command, and completes when the commands are gone and the tools' handlers have returned.
  /// Later requests are refused.
  void close();
  template <class Token = boost::asio::deferred_t>
  auto async_close(Token&& token = {}) {
    return detail::initiate<void()>(get_executor(), token, &start_close, core_);
  }

  /// Terminates the running cells and cancels the calls. Commands that have a `session_id` go on, as does the session.
  /// It returns at once, and takes effect before any request that is made afterwards.
  void interrupt();
  /// Cancels one of the session's calls, by the id that its events have. A script that made it gets an error with the
  /// code `cancelled`, and goes on. It returns at once, and does nothing if the call has ended.
  void cancel_call(std::string call_id);

 private:
  friend class Host;
  friend class dispatch::SessionCore;
  using Core = std::shared_ptr<dispatch::SessionCore>;

  Session(std::shared_ptr<dispatch::HostCore> host, Core core);

  static void start_answer(detail::Handler<void(Answer)> handler, const Core& core, ModelCall call);
  static void start_exec(detail::Handler<Observed> handler, const Core& core, std::string source,
                         ObserveOptions options);
  static void start_call(detail::Handler<void(ToolResult)> handler, const Core& core, const std::string& name,
                         JsonText arguments);
  static void start_close(detail::Handler<void()> handler, const Core& core);

  std::shared_ptr<dispatch::HostCore> host_;
  Core core_;
};

}  // namespace toolcell
