#pragma once

// The parts of <toolcell/program.hpp> that need no session.

#include <stdexcept>
#include <string>
#include <utility>

namespace toolcell {

/// How a program deals with its client: whoever answers its client-owned calls, approvals and questions.
enum class ProgramMode {
  /// When all its open calls need the client, their requests go out together. Nothing of the program moves, timers
  /// included, until all have their replies. After a restart the same requests go out again.
  pausing,
  /// Each request goes out alone, each reply is delivered as it comes, and timers always run. A client-owned call goes
  /// out at most once: after a restart it rejects with `outcome_unknown`, as the call of any other tool does.
  continuous,
  /// The client runs every tool and every timer. The program takes one delivery at a time, and pauses after each.
  /// After a restart the same requests go out again.
  stepped,
};

/// The values of ProgramError::code.
namespace program_error {

// The program cannot go on here. It has no output, and can still be resumed from the right checkpoints.

inline constexpr const char* bad_checkpoint = "bad_checkpoint";
inline constexpr const char* newer_checkpoint = "newer_checkpoint";
inline constexpr const char* changed_code = "changed_code";
inline constexpr const char* changed_settings = "changed_settings";
inline constexpr const char* diverged = "diverged";
inline constexpr const char* missing_tool = "missing_tool";
inline constexpr const char* checkpoint_not_stored = "checkpoint_not_stored";

// A reply or step was not taken. The program is as it was.

inline constexpr const char* unknown_call = "unknown_call";
inline constexpr const char* call_ended = "call_ended";
/// The step follows another checkpoint than the program's last.
inline constexpr const char* stale_program = "stale_program";
/// Too many replies or steps are waiting for the program.
inline constexpr const char* limit = "limit";

}  // namespace program_error

/// Why a program cannot go on, or does not take a reply. What goes wrong in its script is in its output instead.
class ProgramError : public std::runtime_error {
 public:
  ProgramError(std::string code, const std::string& message) : std::runtime_error(message), code_(std::move(code)) {}

  const std::string& code() const { return code_; }

 private:
  std::string code_;
};

}  // namespace toolcell
