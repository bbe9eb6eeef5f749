#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>

#include "items/shapes.hpp"
#include "session/session_core.hpp"

namespace toolcell::responses {

/// Something that a call needs and only the harness can give.
struct Errand {
  enum class Kind { output, approval, answers };

  Kind kind = Kind::output;
  /// What a Reply names.
  std::string id{};
  /// The dispatcher's id for the call.
  std::string call_id{};
  dispatch::ToolPointer tool{};
  Json item{};

  /// Throws ItemError if the reply is of another kind.
  void check(const Reply& reply) const;
};

/// Where a session's calls meet the harness: it turns what they need into items, and takes the replies back to them.
/// Used on the host's strand.
class Desk {
 public:
  /// Whose call it is.
  struct Origin {
    /// The call's id in items.
    std::string call_id{};
    Json caller{};
    dispatch::ToolPointer tool{};
    /// Keeps the call's errands, which otherwise go out at once.
    std::function<void(Errand)> hold{};
  };

  /// `emit` is also told whether the item needs a reply.
  Desk(dispatch::SessionCore& core, bool asks_for_approval, std::function<void(Json, bool)> emit)
      : core_(&core), asks_for_approval_(asks_for_approval), emit_(std::move(emit)) {}

  /// Says whose a call is, just before it is dispatched. Other calls belong to the `exec` that started their cell.
  void expect(const std::string& call_id, Origin origin);
  void name_cell(const std::string& cell_id, const std::string& exec_call_id);

  void observe(const Event& event);
  void hand_out(const ToolCall& call);

  /// Returns false if no errand that went out at once has the reply's id. Throws as Errand::check does.
  bool take(Reply& reply);
  /// Lets the errand's call go on. The reply must have been checked.
  void settle(const Errand& errand, Reply reply);
  /// Fails the errands that are out, and those that go out from now on.
  void end_input();

 private:
  struct Call {
    Origin origin{};
    /// Kept for an `mcp_call` item, if it is to have one.
    std::optional<JsonText> mcp_arguments{};
    /// The id of its latest errand.
    std::string errand_id{};
  };

  void call_started(const Event& event, const CallStarted& started);
  void call_ended(const std::string& call_id, const ToolResult& result);
  void open(const std::string& call_id, Errand::Kind kind, Json item);

  dispatch::SessionCore* core_;
  bool asks_for_approval_;
  std::function<void(Json, bool)> emit_;
  bool input_ended_ = false;
  /// By the dispatcher's ids.
  std::unordered_map<std::string, Call> calls_;
  std::unordered_map<std::string, Json> caller_of_cell_;
  std::unordered_map<std::string, Errand> out_;
};

}  // namespace toolcell::responses
