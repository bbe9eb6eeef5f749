#pragma once

// Everything that the host says to a cell or the template, and they to it, as plain data.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <toolcell/cell.hpp>
#include <toolcell/observation.hpp>

namespace toolcell::protocol {

/// Host and worker must agree on this. Raise the number with any change to the messages.
inline constexpr std::string_view version = TOOLCELL_VERSION "/3";

// Host to cell.

/// The limits that a cell applies itself, so that the script can catch the refusal without a round trip.
struct ScriptLimits {
  std::uint64_t value_bytes = 0;
  std::uint64_t value_depth = 0;
  std::uint64_t calls = 0;
  std::uint64_t unanswered_bytes = 0;
  std::uint64_t timers = 0;
};

struct Start {
  std::string source{};
  ScriptLimits limits{};
  std::array<std::uint32_t, 4> random_seed{};
  /// Makes the cell a steered one, whose clock stands at so many milliseconds after 1970.
  std::optional<std::int64_t> clock{};
  TypeScript typescript = TypeScript::off;
  bool print_last_expression = false;
  bool exact_integers = true;
};

struct Resolve {
  std::uint64_t call = 0;
  std::string json{};
  bool mcp = false;
};

struct Reject {
  std::uint64_t call = 0;
  std::string message{};
  std::string code{};
  std::string call_id{};
  /// A JSON object of further members for the error, or empty.
  std::string details{};
};

struct FireTimer {
  std::uint64_t timer = 0;
};

/// The reply to a Question.
struct Answer {
  std::optional<std::string> value{};
  /// The limit that the request would have broken.
  std::optional<std::string> refusal{};
};

/// Comes before each delivery to a steered cell.
struct SetClock {
  std::int64_t milliseconds = 0;
};

using Command = std::variant<Start, Resolve, Reject, FireTimer, Answer, SetClock>;

// Cell to host.

struct Output {
  ItemKind kind = ItemKind::text;
  std::string content{};
  ImageDetail detail = ImageDetail::high;
};

struct Yield {};

/// A cell numbers its calls 1, 2, … and likewise its timers.
struct Call {
  std::uint64_t call = 0;
  /// The key in `tools`.
  std::string tool{};
  /// JSON, or empty if the script passed nothing.
  std::string arguments{};
};

struct SetTimer {
  std::uint64_t timer = 0;
  std::uint64_t delay_ms = 0;
};

struct ClearTimer {
  std::uint64_t timer = 0;
};

enum class Topic : std::uint8_t {
  /// Whether `key` is in `tools`. The answer has a value if so.
  has_tool,
  /// The keys of `tools`, as a JSON array.
  tool_names,
  /// ALL_TOOLS, as JSON.
  tool_descriptions,
  /// The JSON stored under `key`, if any.
  load,
  /// Stores the JSON `value` under `key`.
  store,
  /// Delivers the text `value`.
  notify,
};

/// The script is blocked until the host sends an Answer.
struct Question {
  Topic topic = Topic::has_tool;
  std::string key{};
  std::string value{};
};

/// A place in the script.
struct Location {
  std::uint64_t line = 0;
  /// Counts UTF-16 units from 1, as stack traces do.
  std::uint64_t column = 0;
  /// The same place in bytes of the source.
  std::uint64_t offset = 0;
};

/// An integer that lost digits by becoming a JavaScript number. All three are digits, without a sign.
struct RoundedInteger {
  std::string rounded{};
  std::string exact{};
  /// Another integer that the script received and that rounds to the same number, or empty.
  std::string alternative{};
};

/// Signs of a mistake that did not make the script fail.
struct Symptoms {
  bool printed_promise = false;
  /// It printed `undefined` or `NaN`, alone or as a quarter or more of an object's members.
  bool printed_undefined = false;
  /// One of those words or `[object Object]`, found inside a printed string. It may have come from a tool.
  std::string suspect_word{};
  /// `text()` was given several values, and printed only the first.
  bool text_dropped_values = false;
  /// The first few that were printed.
  std::vector<RoundedInteger> printed_integers{};
  /// The first whose exact digits were put back for a tool or the store.
  std::optional<RoundedInteger> restored_integer{};
};

/// The script has ended. Nothing follows.
struct Finished {
  /// `none`, or one of the causes that a script can bring on itself.
  Cause cause = Cause::none;
  std::string error{};
  std::optional<Location> location{};
  /// The error texts of the first few promises that were rejected and never handled.
  std::vector<std::string> unhandled_rejections{};
  Symptoms symptoms{};
  /// How many results and failures of calls the script was given. Any that were sent after those came too late.
  std::uint64_t results_taken = 0;
  /// The script did not compile, and the stripper ran out of stack or memory before it could tell if it is TypeScript.
  bool stripper_gave_up = false;
  /// Lenient mode ran the script as a function.
  bool ran_as_function = false;
  std::uint64_t cpu_microseconds = 0;
};

/// What V8 printed as it gave up, and the code that the cell is about to exit with.
struct FatalError {
  std::uint8_t exit_code = 0;
  std::string text{};
};

/// Ends each turn of a steered cell but its last.
struct Idle {};

/// The cell has to compile the TypeScript stripper, since its template had not.
struct LoadingStripper {};

using Event =
    std::variant<Output, Yield, Call, SetTimer, ClearTimer, Question, Finished, FatalError, Idle, LoadingStripper>;

// Host to template.

/// What must be settled before a cell is confined, and so before its script is known.
struct CellProfile {
  std::uint64_t memory_bytes = 0;
  std::uint64_t cpu_milliseconds = 0;
  std::string time_zone{};
  std::string locale{};
  bool lenient = false;

  friend bool operator==(const CellProfile&, const CellProfile&) = default;
};

/// Comes with the new cell's end of its socket.
struct Fork {
  std::uint64_t process = 0;
  CellProfile profile{};
};

struct Kill {
  std::uint64_t process = 0;
};

/// Has the template compile the TypeScript stripper, so that later forks need not.
struct LoadStripper {};

using Order = std::variant<Fork, Kill, LoadStripper>;

// Template to host.

/// The template's first message. It must stay first, and stay like this, for a mismatch to be recognised.
struct Ready {
  std::string version{};
};

struct ForkFailed {
  std::uint64_t process = 0;
  std::int32_t error_number = 0;
  /// If the fork was made but could not be given its limits, why not.
  std::string reason{};
};

struct Exited {
  std::uint64_t process = 0;
  /// As from wait(2).
  std::int32_t wait_status = 0;
  std::uint64_t cpu_microseconds = 0;
};

struct Forked {
  std::uint64_t process = 0;
  std::int32_t pid = 0;
};

/// Cells are confined less well here than they should be.
struct Warning {
  std::string text{};
};

using Report = std::variant<Ready, ForkFailed, Exited, Forked, Warning>;

/// The exit codes of a cell that could not send Finished. FatalError may say more.
inline constexpr int exit_out_of_memory = 70;
inline constexpr int exit_bad_profile = 71;
inline constexpr int exit_internal_error = 72;
/// A fatal signal that the cell caught is added to this.
inline constexpr int exit_signal_base = 128;

/// Where the template finds its socket.
inline constexpr int control_descriptor = 3;

}  // namespace toolcell::protocol
