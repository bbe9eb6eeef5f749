#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <boost/asio/cancellation_signal.hpp>

#include <toolcell/host.hpp>

#include "lines/answer_request.hpp"
#include "lines/session_output.hpp"

namespace toolcell::lines {

/// One session's `toolcell.answer` requests, from their start until their cell or call has ended, and what their calls
/// have asked of the client. Used on the host's executor.
class OpenAnswers : public std::enable_shared_from_this<OpenAnswers> {
 public:
  /// `options` are the session's.
  OpenAnswers(Host host, SessionOutput output, const SessionOptions& options);
  /// The session must stay where it is until it has closed.
  void attach(Session& session) { session_ = &session; }

  /// Throws a ToolError if the id is in use, or too many requests are open.
  void start(const Json& id, AnswerRequest asked);
  /// Ends the request's script or direct call. A `wait` leaves its script running, unless `terminate`.
  void cancel(const Json& id, bool terminate);

  /// The id of the request that started this cell or, without a cell, this direct call. Null if none of ours did.
  const Json& request_of(const std::string& cell_id, const std::string& call_id) const;
  /// The start of a line about a call, with the request and cell that the call belongs to.
  Json line_about(std::string_view type, const std::string& cell_id, const std::string& call_id) const;

  /// Whether an approval of this tool has a cause other than `require_approval` in its declaration. A client may waive
  /// what it has asked for itself, but not what the policy asks.
  bool is_asked_by_policy(std::string_view name) const;

  /// Takes every event of the session.
  void observe(const Event& event);
  /// Asks the client to run a call of one of our requests.
  void send_call(const ToolCall& call);

  /// Returns whether the line answers something that was asked here. `value` is as in InputLine, and may be moved from.
  /// Throws if the answer is malformed, and the question then stays open.
  bool take_reply(const Json& fields, JsonText& value);
  /// Does nothing unless the client has been asked to run the call.
  void fail_call(const std::string& call_id, ToolError error);
  /// Fails what has been asked of the client, and whatever would be from now on.
  void end_input();
  /// Calls back, perhaps at once, when every request has had its reply.
  void when_idle(std::function<void()> callback);

 private:
  struct Request {
    Json id{};
    boost::asio::cancellation_signal cancellation{};
    /// The id of its cell or direct call, from the start of that until its end.
    std::string cell_or_call_id{};
    /// The cell that a `wait` names.
    std::string awaited_cell{};
    bool answered = false;
    /// Its `exec` was answered with `yielded`, so the client is owed a `toolcell.ended`.
    bool yielded = false;
    std::optional<Json> ended_line{};
  };
  using RequestPointer = std::shared_ptr<Request>;

  /// Something that a call waits for the client to give.
  struct Question {
    enum class Kind { result, approval, answers };

    Kind kind = Kind::result;
    /// Its id in lines.
    std::string id{};
  };

  void started(const RequestPointer& request, const std::string& cell_or_call_id);
  void answered(const RequestPointer& request, Answer answer, const AnswerForm& form);
  void cell_or_call_ended(const std::string& cell_or_call_id, std::optional<Json> ended_line);
  void forget_if_over(const Request& request);

  void ask_approval(const Event& event, const ApprovalRequested& request);
  void ask(const std::string& call_id, Question question, LineText line);
  void withdraw(const Event& event);
  void refuse(const std::string& call_id, Question::Kind kind, ToolError error) const;

  Host host_;
  SessionOutput output_;
  Session* session_ = nullptr;
  bool asks_for_approval_;
  Policy policy_;
  std::map<Json, RequestPointer> requests_;
  std::unordered_map<std::string, RequestPointer> by_cell_or_call_;
  std::size_t unanswered_ = 0;
  std::vector<std::function<void()>> idle_waiters_;
  /// By the ids of their calls. The limits on a cell's calls bound it.
  std::unordered_map<std::string, Question> questions_;
  bool input_ended_ = false;
};

}  // namespace toolcell::lines
