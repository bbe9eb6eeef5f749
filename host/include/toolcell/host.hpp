#pragma once

// toolcell::host: cells with tools, checks, policy and a workspace. This is the header that a harness includes.

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <toolcell/runtime.hpp>
#include <toolcell/session.hpp>

namespace toolcell {

/// The worker, and the tools that all sessions share. One is enough for a process. Copies refer to the same host, which
/// stops when the last copy and the last session are gone. Every member may be called from any thread.
class Host {
 public:
  /// Starts the worker. Throws std::runtime_error, naming the cause, if it is missing, mismatched or cannot run.
  explicit Host(const RuntimeOptions& options = {});

  /// Gives a tool to the cells that start from now on, in every session. Returns warnings about parts of its schemas
  /// that will not be checked. Throws std::invalid_argument for a schema that is not valid, or a name that scripts
  /// could not tell from another tool's. A remote tool, or one whose name is not ASCII, is renamed instead.
  std::vector<std::string> add(Tool tool);

  /// `function(arguments[, context])` runs on a thread of its own, and returns a Json or throws.
  template <class Function>
  std::vector<std::string> add_function(ToolSpec spec, Function function) {
    return add(function_tool(std::move(spec), std::move(function)));
  }
  /// `coroutine(arguments[, context])` runs on the host's executor, and is an `awaitable<Json>`.
  template <class Coroutine>
  std::vector<std::string> add_coroutine(ToolSpec spec, Coroutine coroutine) {
    return add(coroutine_tool(std::move(spec), std::move(coroutine)));
  }
  /// `on_call` is told of each call, and the harness answers it with resume().
  std::vector<std::string> add_client_tool(ToolSpec spec, ClientHandler on_call) {
    return add(client_tool(std::move(spec), std::move(on_call)));
  }

  /// Takes a tool from the cells that start from now on. `name` is in either spelling. Returns whether it was there.
  bool remove(std::string_view name);

  /// Throws std::invalid_argument for a workspace that is not a folder, a tool that add() would refuse, or settings
  /// that no cell could run with.
  Session open_session(SessionOptions options = {}) const;

  /// Gives `handler` the events of every session, until unsubscribe() or the end of the host.
  Subscription subscribe(EventHandler handler);
  /// Once this returns, the handler is not called again. If it is running on another thread, this waits for it. Returns
  /// whether the subscription was still there.
  bool unsubscribe(Subscription subscription);

  // A CallIdError from any of the next four harms no cell. `ended` is to be expected when an answer races with a
  // cancellation.

  /// Answers a call that was handed to a client-owned tool.
  std::error_code resume(const std::string& call_id, ToolResult result) const;
  /// Answers an ApprovalRequested.
  std::error_code answer_approval(const std::string& call_id, Approval answer) const;
  /// Answers a QuestionsAsked: for each question's id, the labels that were chosen or the person's own words.
  std::error_code answer_questions(const std::string& call_id,
                                   const std::map<std::string, std::vector<std::string>>& answers) const;
  /// Says whether a script's call is waiting for a person. While any is, its cell neither yields on time nor expires.
  /// Approvals and questions are marked by themselves.
  std::error_code set_waiting_for_person(const std::string& call_id, bool waiting) const;

  /// The strand on which coroutine tools, client-owned tools and event handlers run.
  boost::asio::any_io_executor get_executor() const;

  /// RuntimeOptions::on_diagnostic, or its default, for whatever is built on the host to report its own faults to.
  DiagnosticHandler diagnostics() const;

 private:
  std::shared_ptr<dispatch::HostCore> core_;
};

}  // namespace toolcell
