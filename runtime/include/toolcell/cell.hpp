#pragma once

// The requests, settings and hooks of a cell, which is the run of one script.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/call.hpp>
#include <toolcell/limits.hpp>
#include <toolcell/observation.hpp>
#include <toolcell/steering.hpp>

namespace toolcell {

/// An entry of ALL_TOOLS.
struct ToolInfo {
  /// As registered. Scripts see it with `_` for each character that cannot stand in an identifier.
  std::string name{};
  std::string description{};
  std::optional<std::string> signature{};
};

/// The tools that a cell may call. It is consulted on demand, on the runtime's executor, and must not change.
class ToolDirectory {
 public:
  virtual ~ToolDirectory() = default;

  /// The registered name of the tool that scripts call `tools.<key>`, or null.
  virtual const std::string* find(const std::string& key) const = 0;
  /// The keys of `tools`, in order.
  virtual std::vector<std::string> keys() const = 0;
  virtual std::vector<ToolInfo> describe() const = 0;
};

/// A directory of `tools`. Of those that share a key, one whose name is exactly that key wins, or else the last.
std::shared_ptr<const ToolDirectory> tool_directory(std::vector<ToolInfo> tools);

struct ObserveOptions {
  /// How long to wait before answering `yielded`: 30 s for `exec` and 10 s for `wait` unless given. `forever` waits
  /// until the script ends or yields by itself. A time of 10 s or more gets 1 s added, so that a command which was
  /// given the same time can still be seen to finish.
  std::optional<std::chrono::milliseconds> yield_time{};
  /// The output budget. A cell that is started without one returns its output as it is.
  std::optional<std::size_t> max_output_tokens{};
};

/// Overrides what a model asks for, to save it turns and tokens. By default nothing is overridden.
struct Pacing {
  /// No `wait` yields sooner than this.
  std::chrono::milliseconds min_wait{0};
  /// That floor doubles with each wait in a row that brings no output, up to this.
  std::chrono::milliseconds max_backoff{0};
  /// No observation lasts longer than this, unless a call holds it.
  std::chrono::milliseconds max_yield_time = forever;
  /// No budget is larger than this.
  std::size_t max_output_tokens = std::numeric_limits<std::size_t>::max();
  /// Puts off a timed yield while the cell's only pending call has a deadline of its own.
  bool hold_yield_for_deadline = false;
};

/// When a script has TypeScript's types stripped before it runs. They are never checked.
enum class TypeScript : std::uint8_t {
  off,
  /// If it does not parse as JavaScript.
  fallback,
  /// Even if it does, since `f<T>(x)` is JavaScript too, with another meaning.
  always,
};

/// What all the cells of a session have in common.
struct CellSettings {
  Limits limits{};
  Pacing pacing{};
  /// An IANA name and a BCP 47 tag. If either is unknown, cells fail with the cause `bad_request`.
  std::string time_zone = "UTC";
  std::string locale = "en-US";
  /// Adds `console`, top-level `return` and other habits from Node and the web.
  bool lenient = false;
  /// Unless given, this is `fallback` in a Host's sessions, and `off` in a RawSession.
  std::optional<TypeScript> typescript{};
  /// Prints the value of a script's last statement, if that is an expression.
  bool print_last_expression = false;
};

struct CellEnd {
  std::string cell_id{};
  Status status = Status::completed;
  Cause cause = Cause::none;
  Usage usage{};
  /// What went wrong, if the status is `failed`.
  std::string error{};
};

/// How a cell reaches the harness. Each is optional, is called on the runtime's executor, and must neither block nor
/// throw. They may call any function of the library but the blocking ones.
struct CellHooks {
  /// First, unless `exec` is refused.
  std::function<void(const std::string& cell_id)> on_start{};
  /// The script has called a tool. Answer with Runtime::resume, now or later.
  std::function<void(ToolCall call)> on_call{};
  /// The script has ended without an answer to this call.
  std::function<void(const std::string& call_id)> on_cancel{};
  /// Takes each item as it is made, in place of the observations.
  std::function<void(const std::string& cell_id, OutputItem item)> on_output{};
  /// Takes each `notify()` at once, in place of the observations. Returning false says that too many are still
  /// undelivered, and gives the script an error.
  std::function<bool(const std::string& cell_id, std::string text)> on_notification{};
  /// The script has ended, and all its calls have been answered or cancelled.
  std::function<void(const CellEnd& end)> on_end{};
  /// Last: the result has been collected or discarded, and the id is no longer live.
  std::function<void(const std::string& cell_id)> on_close{};
  /// Is shown each item as it is made. Unlike `on_output`, this takes nothing from the observations.
  std::function<void(const std::string& cell_id, const OutputItem& item)> watch_output{};
  /// Just before `on_end`: gives the harness's own notes on the script, such as the handle of a job that it left
  /// running.
  std::function<std::vector<std::string>(const std::string& cell_id)> closing_notes{};
};

struct CellRequest {
  /// An ES module, taken as it is.
  std::string source{};
  /// Null for none.
  std::shared_ptr<const ToolDirectory> tools{};
  ObserveOptions observe{};
  CellHooks hooks{};
  /// With this, calls and timers are answered through RawSession::deliver alone.
  std::optional<Steering> steering{};
};

/// A live cell.
struct CellInfo {
  std::string cell_id{};
  /// False if the script has ended and its result waits to be collected.
  bool running = true;
  bool observed = false;
  std::size_t pending_calls = 0;
  Usage usage{};
};

}  // namespace toolcell
