#pragma once

// Programs: scripts that can wait for hours and outlive their process. docs/programs.md is the guide.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <toolcell/host.hpp>
#include <toolcell/program_spec.hpp>

namespace toolcell {
namespace dispatch {
class ProgramDriver;
}

/// The client is to run the tool.
struct ResultRequested {
  JsonText arguments{};
};

/// What one of a program's calls needs from the client.
struct ProgramRequest {
  /// `call_<run id>_<number>`, the same in every process.
  std::string call_id{};
  std::shared_ptr<const Tool> tool{};
  std::variant<ResultRequested, ApprovalRequested, QuestionsAsked> body{};
};

/// A tool's result in the form that a model is given, which is usually text.
struct ToolOutput {
  Json output{};

  /// Text is parsed if the tool has an output schema, and wrapped if the tool returns MCP results.
  ToolResult to_result(const ToolSpec& spec) const;
};

struct QuestionAnswers {
  /// As for Host::answer_questions.
  std::map<std::string, std::vector<std::string>> by_question{};
};

struct ClientReply {
  /// The request's `call_id`. The part before its first `_` may differ.
  std::string id{};
  /// Only an Approval answers an ApprovalRequested.
  std::variant<ToolOutput, ToolResult, Approval, QuestionAnswers> content{};
};

/// Nothing more will happen until the client acts. All that the program has done so far is stored.
struct ProgramPause {
  /// The call ids of the requests that have no reply.
  std::vector<std::string> waiting_for{};
  /// A stepped program's earliest timer.
  std::optional<PendingTimer> timer{};
  /// The checksum of the last checkpoint.
  std::string checksum{};
};

/// One delivery to a stepped program: a reply, or else a timer.
struct ProgramStep {
  std::optional<ClientReply> reply{};
  /// The number of the last pause's timer. It fires at once, and the script's clock moves to at least its due time.
  std::uint64_t timer = 0;
  /// What the script's clock is to read, if not the time of day. The clock never goes back.
  std::optional<ClockReading> time{};
  /// If not empty, the step is refused with `stale_program` unless this is the checksum of the last pause.
  std::string after{};
};

/// Has either the script's end, with all its output, or the reason why the program cannot go on here.
struct ProgramEnd {
  std::optional<Observation> observation{};
  std::optional<ProgramError> error{};
};

/// A checkpoint that has come back from a store undamaged.
class Checkpoint {
 public:
  /// Throws ProgramError unless `stored` has a version that this toolcell reads, and matches its checksum.
  explicit Checkpoint(Json stored);

  Json release() && { return std::move(json_); }

 private:
  Json json_;
};

/// Says that a checkpoint is stored, or with a `failure` that it never will be. Call it once, now or later, from any
/// thread.
class CheckpointStored {
 public:
  explicit CheckpointStored(std::function<void(std::optional<std::string>)> done) : done_(std::move(done)) {}

  void operator()(std::optional<std::string> failure = std::nullopt) const { done_(std::move(failure)); }

 private:
  std::function<void(std::optional<std::string>)> done_;
};

/// Is called on the host's executor and must not block. Throwing is a failure to store. A program has one checkpoint
/// with its store at a time, and holds back its tools, requests, pauses and end until that is stored.
using CheckpointStore = std::function<void(Json checkpoint, CheckpointStored stored)>;

struct ProgramOptions {
  /// The caller's name for the program, which its checkpoints have as `call_id`.
  std::string id{};
  std::string code{};
  /// To resume a program: all of its checkpoints, in any order.
  std::vector<Checkpoint> checkpoints{};
  ProgramMode mode = ProgramMode::pausing;
  /// Is on all the program's events. Its `caller_id` is `id` unless given.
  RequestContext context{};
  /// Without one, checkpoints are dropped and the program cannot be resumed.
  CheckpointStore store_checkpoint{};

  // Each is optional, is called on the host's executor, and must not block. What one throws becomes a Diagnostic.

  std::function<void(const std::string& cell_id)> on_cell_start{};
  /// Answer with Program::reply or Program::step.
  std::function<void(ProgramRequest request)> on_request{};
  /// The request needs no reply any more.
  std::function<void(const std::string& call_id)> on_request_cancelled{};
  /// Gets each event of a call, with the id that the call has in requests. The event has the session's own id for it.
  std::function<void(const std::string& call_id, const Event& event)> on_call_event{};
  std::function<void(const ProgramPause& pause)> on_pause{};
  /// A reply or step was not taken. `id` is the reply's, or empty for a step.
  std::function<void(const std::string& id, const ProgramError& error)> on_refusal{};
  /// Is called once and last, unless the Program is destroyed first.
  std::function<void(ProgramEnd end)> on_end{};
};

/// Which of a session's tools a program may call.
struct ProgramToolAccess {
  /// Built-in tools, such as "shell". Other tools allow programs in their Callers.
  std::vector<std::string> built_in{};
  /// The deferred tools that the model has loaded, named as for Session::find_tool. A new program cannot call the
  /// others.
  std::set<std::string> loaded{};

  /// Whether the tool is open to programs, once it is loaded.
  bool allows(const ToolSpec& spec) const;
};

/// One run of a program in a session, from its start or from its checkpoints. Every member may be called from any
/// thread, and from the program's own hooks. Calls from one thread take effect in order.
class Program {
 public:
  /// Reads the checkpoints, and runs nothing yet. Throws ProgramError unless they are one unbroken history of this
  /// code with this session's settings.
  Program(Session& session, ProgramOptions options);
  Program(Program&&) noexcept = default;
  Program& operator=(Program&&) = delete;
  /// Frees the program's cell and cancels its calls, with no `on_end`, so that it can be resumed. From another thread
  /// than the host's this takes effect a moment later; closing the session afterwards waits for that.
  ~Program();

  void start(ProgramToolAccess access = {});

  /// A reply may come before its request, as when a resumed program is sent both at once. One to a call that has ended
  /// is ignored. To a stepped program, a reply is a step.
  void reply(ClientReply reply);
  /// Steps wait their turn. Each is followed by one `on_pause`, `on_refusal` or `on_end`, as start() is.
  void step(ProgramStep step);
  /// No further reply will come. The program takes those that it has, and goes as far as a pause.
  void end_replies();

  /// Rejects one call with the code `cancelled`. The script goes on.
  void cancel_call(std::string call_id);
  /// Ends the script. Its observation has the status `terminated`.
  void terminate();

  bool is_paused() const;
  /// What the ids of this run's calls have in common. It is the same after a restart.
  const std::string& run_id() const;
  static std::string_view run_id_in(std::string_view call_id);

 private:
  std::shared_ptr<dispatch::ProgramDriver> driver_;
};

}  // namespace toolcell
