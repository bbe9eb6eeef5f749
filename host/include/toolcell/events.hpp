#pragma once

// What a harness can watch. Every start has exactly one end, and every request for approval exactly one answer.

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <toolcell/observation.hpp>
#include <toolcell/policy.hpp>
#include <toolcell/tool.hpp>

namespace toolcell {

struct CellStarted {
  std::string source{};
};

struct CellEnded {
  Status status = Status::completed;
  Cause cause = Cause::none;
  Usage usage{};
  /// What went wrong, if the status is `failed`.
  std::string error{};
  /// With SessionOptions::output_in_events, all that the script printed, cut to the default output budget.
  std::optional<std::vector<OutputItem>> output{};
};

/// A call has been made. It has not yet been checked, approved or run.
struct CallStarted {
  /// The tool's name as scripts spell it.
  std::string tool{};
  JsonText arguments{};
};

struct CallEnded {
  std::string tool{};
  /// A call that was cancelled has an error with the code `cancelled`.
  ToolResult result;
  std::chrono::microseconds duration{};
};

/// The policy asks about a call. In a session with Approvals::ask, the call waits for Host::answer_approval for as long
/// as that takes; in others the answer follows at once.
struct ApprovalRequested {
  std::string tool{};
  JsonText arguments{};
  /// Why the policy asks.
  std::string reason{};
  Intent intent{};
  /// A rule that would allow such calls without asking. Approval::remember accepts it.
  std::optional<PolicyRule> offered_rule{};
};

/// Which calls an approval covers.
enum class ApprovalScope {
  call,
  /// Every call of this tool by the same script, those that are waiting already included.
  script,
  /// Every call of this tool in the session.
  session,
};

struct Approval {
  bool approved = false;
  /// Told to the script if the call is refused.
  std::string reason{};
  /// Adds the offered rule to the session's policy.
  bool remember = false;
  /// No scope covers another call that asks to leave the sandbox, or one that the policy denies.
  ApprovalScope scope = ApprovalScope::call;
};

/// Also sent, as a refusal, if the call is cancelled first; and as an approval if another's scope covers it.
struct ApprovalAnswered {
  Approval answer{};
};

struct PlanStep {
  enum class State { pending, in_progress, completed };

  std::string step{};
  State state = State::pending;
};

/// The model has called `update_plan`. This is its whole plan.
struct PlanUpdated {
  std::string explanation{};
  std::vector<PlanStep> steps{};
};

struct Question {
  struct Option {
    std::string label{};
    std::string description{};
  };

  std::string id{};
  std::string header{};
  std::string question{};
  /// The person may also answer in words of their own.
  std::vector<Option> options{};
};

/// The model has called `request_user_input`, and the call waits for Host::answer_questions.
struct QuestionsAsked {
  std::vector<Question> questions{};
};

/// What a line of a trace has only on request.
struct EventDetails {
  /// A call's result, beside its size.
  bool results = false;
};

struct Event {
  using Body = std::variant<CellStarted, CellEnded, CallStarted, CallEnded, ApprovalRequested, ApprovalAnswered,
                            PlanUpdated, QuestionsAsked>;

  std::string session_id{};
  /// Empty for a direct call.
  std::string cell_id{};
  /// Empty for a cell's own events.
  std::string call_id{};
  Body body{};
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
  /// That of the request which started the cell or made the direct call, with the session's metadata.
  RequestContext context{};

  /// One line of a trace. It has a call's arguments in full, and of its result only the size.
  JsonText to_json() const;
  JsonText to_json(EventDetails details) const;
};

/// Is called on the host's executor, in order. It must not block. If it throws, that is reported as a Diagnostic.
using EventHandler = std::function<void(const Event& event)>;

/// What Host::unsubscribe takes. Dropping it does not end the subscription.
struct Subscription {
  std::uint64_t id = 0;
};

/// The enumerator's own name.
std::string_view to_string(ApprovalScope scope);

}  // namespace toolcell
