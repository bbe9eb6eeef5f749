#include "shell/sessions.hpp"

#include <algorithm>
#include <csignal>
#include <span>

#include <toolcell/call.hpp>
#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"
#include "base/random.hpp"
#include "base/tokens.hpp"

namespace toolcell::shell {
namespace {

constexpr std::size_t max_sessions = 64;
/// This many of the most recently used are never evicted.
constexpr std::ptrdiff_t spared_sessions = 8;
constexpr std::size_t max_queued_input = 1U << 20U;
constexpr std::string_view ctrl_c = "\x03";
/// See termios(3). Ctrl-D hands a line over without a newline, and Ctrl-C and Ctrl-U discard it.
constexpr std::size_t max_terminal_line = 4095;
constexpr std::string_view line_ends = "\n\r\x04\x03\x15";

std::uint64_t random_id() {
  std::uint64_t bits = 0;
  fill_random(std::as_writable_bytes(std::span(&bits, 1)));
  return 1000 + (bits % 99'000);
}

[[noreturn]] void refuse_write(const auto&... reason) { throw ToolError(concat("write_stdin failed: ", reason...)); }

}  // namespace

struct Sessions::Session {
  void type(std::string_view chars) {
    if (chars.empty()) return;
    if (terminal) {
      if (process.queued_input() > max_queued_input) refuse_write("the command has not read its earlier input");
      check_line_lengths(chars);
      process.write(chars);
    } else if (chars == ctrl_c) {
      process.signal(SIGINT);
    } else {
      refuse_write("stdin is closed for this session; rerun exec_command with tty=true to keep stdin open");
    }
  }

  /// A terminal that edits lines would drop the rest of a long one in silence.
  void check_line_lengths(std::string_view chars) {
    const bool edits_lines = process.terminal_edits_lines();
    std::size_t length = unfinished_line;
    for (const char typed : chars) {
      length = edits_lines && line_ends.find(typed) == std::string_view::npos ? length + 1 : 0;
      if (length <= max_terminal_line) continue;
      refuse_write("nothing was typed, because the terminal takes lines of at most ", max_terminal_line,
                   R"( bytes; put \x04 between shorter parts of the line, or pass the text in a file)");
    }
    unfinished_line = length;
  }

  Awaitable<Chunk> observe(std::chrono::milliseconds wait, std::optional<std::size_t> budget, std::stop_token stop) {
    const auto began = Clock::now();
    Chunk chunk;
    chunk.exit_code = co_await process.wait(began + wait, stop);
    Output taken = output->take(chunk.exit_code.has_value());
    if (lacks_unix_sockets) explain_refused_socket(taken, chunk.exit_code);
    chunk.id = random_hex(6);
    chunk.wall_time = Clock::now() - began;
    chunk.session_id = id;
    chunk.original_tokens = tokens_in(taken.raw_bytes);
    chunk.output = fit_to_tokens(taken, budget);
    co_return chunk;
  }

  std::shared_ptr<OutputBuffer> output;
  process::Process process;
  bool terminal = false;
  bool lacks_unix_sockets = false;
  /// The bytes typed since the last end of a line.
  std::size_t unfinished_line = 0;
  std::uint64_t id = 0;
  std::optional<std::string> escalated_script{};
  FifoLock calls{};
};

Awaitable<Chunk> Sessions::exec(Launcher& launcher, const ExecRequest& request, const Caller& caller) {
  const Command& command = request.command;
  const auto output = std::make_shared<OutputBuffer>();
  const process::OutputHandler collect = [output](process::Stream, std::string_view bytes) { output->append(bytes); };
  std::shared_ptr<Session> session;
  try {
    process::Process process = co_await launcher.start(command, collect, caller);
    session =
        std::make_shared<Session>(output, std::move(process), command.terminal, launcher.lacks_unix_sockets(command));
  } catch (const ToolError& error) {
    if (error.code() == call_error::invalid_arguments) throw;
    throw ToolError(concat("exec_command failed: Failed to create unified exec process: ", error.what()));
  }
  if (launcher.leaves_sandbox(command)) session->escalated_script = command.script;

  // Until it is admitted the session is only ours, so a cancellation here kills the command.
  Chunk chunk = co_await session->observe(request.wait, request.max_output_tokens, caller.stop);
  if (!chunk.exit_code) {
    admit(session);
    chunk.session_id = session->id;
  }
  co_return chunk;
}

Awaitable<Chunk> Sessions::write(const WriteRequest& request, std::stop_token stop) {
  const auto session = find(request.session_id);
  if (!session) refuse_write("Unknown process id ", request.session_id);
  FifoLock::Ticket ticket(session->calls);
  co_await ticket.wait(stop);
  // The call before this one may have seen it end.
  if (std::erase(by_last_use_, session) == 0) refuse_write("Unknown process id ", request.session_id);
  by_last_use_.push_back(session);

  session->type(request.chars);
  Chunk chunk = co_await session->observe(request.wait, request.max_output_tokens, stop);
  if (chunk.exit_code) std::erase(by_last_use_, session);
  co_return chunk;
}

std::optional<std::string> Sessions::escalated_terminal(std::uint64_t id) const {
  const auto session = find(id);
  return session && session->terminal ? session->escalated_script : std::nullopt;
}

std::shared_ptr<Sessions::Session> Sessions::find(std::uint64_t id) const {
  const auto found = std::ranges::find(by_last_use_, id, &Session::id);
  return found == by_last_use_.end() ? nullptr : *found;
}

void Sessions::admit(const std::shared_ptr<Session>& session) {
  do {
    session->id = random_id();
  } while (find(session->id));

  if (by_last_use_.size() == max_sessions) {
    const auto spared = by_last_use_.end() - spared_sessions;
    auto evicted = std::find_if(by_last_use_.begin(), spared, [](const auto& old) { return old->process.exit_code(); });
    if (evicted == spared) evicted = by_last_use_.begin();
    // A call may be waiting for it.
    if (!(*evicted)->process.exit_code()) (*evicted)->process.kill();
    by_last_use_.erase(evicted);
  }
  by_last_use_.push_back(session);
}

}  // namespace toolcell::shell
