#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/answer.hpp>

#include "mcp_server/handle_table.hpp"
#include "mcp_server/reply.hpp"

namespace toolcell::mcp_server {

/// A request that waits for its response.
struct Request {
  Json id{};
  std::string version{};
  /// Null unless the client wants progress.
  Json progress_token{};
  /// Whether the client can show its user a form.
  bool elicits = false;
  std::shared_ptr<Reply> reply{};
  /// Is called when the request has been answered or dropped.
  std::function<void()> on_end{};

  bool is_modern() const;
  /// Adds what the client's revision wants in every result.
  void respond(Json result) const;
};

/// One call of a tool, which looks the same to the tool under every revision.
///
/// A legacy client (one that starts with `initialize`) is asked questions while its request stays open. A modern one
/// gets them as the response, and sends the answers in a new request: in between the call is parked, and its work goes
/// on.
class Call : public std::enable_shared_from_this<Call> {
 public:
  struct Question {
    /// Unique in the call.
    std::string key{};
    /// Those of `elicitation/create`.
    Json params{};
    /// Takes `{action, content?}`, or null if the client cannot ask. It is not called once the call has ended.
    std::function<void(const Json& answer)> on_answer{};
  };

  /// While the client owes an answer, the call is in `waiting`, under the id of our request or the `requestState`.
  Call(HandleTable<Call>& waiting, ModelCall model_call);

  // For the tool.

  const ModelCall& model_call() const { return model_call_; }
  const std::string& name() const { return model_call_.name; }
  const Json& arguments() const { return model_call_.arguments; }
  const std::string& version() const { return version_; }
  bool is_parked() const { return !request_ && !waiting_handle_.empty(); }
  bool is_cancelled() const { return cancelled_; }
  /// Whether the client might give up if it had to repeat the call once more.
  bool is_out_of_rounds() const;
  /// Makes the call out of rounds at once, if its client would have to repeat it to answer a question.
  void forbid_rounds();

  /// Returns whether it was sent, which takes a client that wants progress and keeps up with it.
  bool progress(std::string_view message);
  void ask(std::vector<Question> questions);
  void withdraw(const std::string& key);
  /// Takes a `CallToolResult`. Does nothing if the call has been cancelled.
  void finish(Json result);
  void on_cancel(std::function<void()> callback) { on_cancel_ = std::move(callback); }

  // For the protocol.

  /// Starts the call, or goes on with a parked one. `answers` are the request's `inputResponses`.
  void attach(Request request, Json answers);
  /// Takes a legacy client's result for the question that it was asked.
  void answer(const Json& result);
  /// The client has not answered in time.
  void time_out();
  void cancel();

 private:
  void proceed();
  void hand_out_answers();
  void put_questions();
  void stop_waiting();
  void retract_question();
  Request detach();

  HandleTable<Call>* waiting_;
  ModelCall model_call_;
  std::string version_;
  std::optional<Request> request_;
  /// The call's handle in `waiting_`, or empty.
  std::string waiting_handle_;
  /// A legacy client is asked the first of them only.
  std::vector<Question> questions_;
  Json answers_;
  /// Null until the tool has finished.
  Json result_;
  std::function<void()> on_cancel_;
  std::size_t progress_ = 0;
  std::size_t rounds_ = 0;
  bool cancelled_ = false;
};

}  // namespace toolcell::mcp_server
