#pragma once

// What goes into a program's Machine from its client, and what comes out for its driver to do. Calls are numbered
// from 1, in the order in which the script makes them.

#include <any>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/program_spec.hpp>
#include <toolcell/steering.hpp>

namespace toolcell::programs {

/// What a call can need from the client. The answers to questions are a result.
enum class Need { approval, result };

struct Reply {
  /// As the client gave it: `<prefix>_<run id>_<call>`.
  std::string id{};
  Need need = Need::result;
  /// The machine decides when a reply takes effect, and never looks into it.
  std::any content{};
};

/// One thing that the client has sent. The members after `reply` apply only to a stepped program.
struct Input {
  std::optional<Reply> reply{};
  /// The number of the timer to fire, or 0.
  std::uint64_t timer = 0;
  std::optional<ClockReading> time{};
  /// If not empty, the checksum that the program's last checkpoint must have.
  std::string after{};
};

namespace action {

/// Store this, then call Machine::stored or Machine::fail.
struct Store {
  Json checkpoint;
};

/// Give the script these turns.
struct Deliver {
  std::vector<Delivery> deliveries;
};

/// Take the call through its checks and the policy.
struct Dispatch {
  std::uint64_t call;
};

/// The call's tool may start.
struct Start {
  std::uint64_t call;
};

/// Send the call's request to the client.
struct Ask {
  std::uint64_t call;
};

/// Give the call this reply.
struct Answer {
  std::uint64_t call;
  std::any content;
};

/// Approve the call, as the client did before the restart.
struct Approve {
  std::uint64_t call;
};

/// Tell the client that nothing will happen until it replies.
struct Pause {
  std::vector<std::uint64_t> waiting_for;
  /// For a stepped program.
  std::optional<PendingTimer> timer;
  std::string checksum;
};

/// Tell the client that its input was not taken.
struct Reject {
  /// The reply's id, or empty for a step.
  std::string id;
  ProgramError error;
};

/// Give out the script's output. No action follows.
struct Finish {};

/// End the script, and give out no output. No action follows.
struct Fail {
  ProgramError error;
};

}  // namespace action

using Action =
    std::variant<action::Store, action::Deliver, action::Dispatch, action::Start, action::Ask, action::Answer,
                 action::Approve, action::Pause, action::Reject, action::Finish, action::Fail>;

}  // namespace toolcell::programs
