#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "cli/command_host.hpp"
#include "cli/progress.hpp"
#include "cli/prompts.hpp"
#include "cli/report.hpp"

namespace toolcell::cli {
namespace {

namespace asio = boost::asio;

constexpr std::chrono::milliseconds status_interval{250};

struct Script {
  std::string name;
  std::string source;
};

Script read_script(const RunFlags::Script& given, std::size_t source_bytes) {
  if (given.is_source) return {"-e", given.argument};
  const bool is_input = given.argument == "-";
  try {
    if (is_input) return {"standard input", read_all(STDIN_FILENO, "standard input", source_bytes)};
    return {given.argument, read_file(given.argument, source_bytes)};
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_too_large) throw;
    // A stand-in of this size makes the session refuse the script with its usual message, after the earlier scripts.
    return {is_input ? "standard input" : given.argument, std::string(source_bytes + 1, ' ')};
  }
}

bool is_typescript_file(const RunFlags::Script& given) {
  return !given.is_source && (given.argument.ends_with(".ts") || given.argument.ends_with(".mts"));
}

int exit_code_for(const Observation& last) {
  if (last.cause == Cause::none) return exit_completed;
  if (last.cause == Cause::cpu || last.cause == Cause::memory || last.cause == Cause::limit) return exit_limit;
  // A cell fails with this cause only for its time zone or locale. A bad pragma is refused, and is the script's fault.
  return last.cause == Cause::bad_request && last.status == Status::failed ? exit_bad_usage : exit_script_failed;
}

/// One `toolcell run`.
class RunCommand {
 public:
  RunCommand(const SharedFlags& shared, bool json)
      : command_(shared, {.spares = 0, .when_idle = WhenIdle::spin_first}),
        console_(command_.signal_descriptor()),
        report_(json ? json_report(console_, shared.session.options.cells.limits.notification_bytes)
                     : text_report(console_)),
        prompts_(command_.host(), console_),
        status_timer_(command_.executor()),
        session_(open_session(shared)) {}

  int run(std::vector<Script> scripts) {
    std::exception_ptr failure;
    asio::co_spawn(command_.executor(), run_all(std::move(scripts)), [&](const std::exception_ptr& thrown) {
      failure = thrown;
      command_.finish();
    });
    const int exit_code = command_.run([this] { session_.interrupt(); });
    if (failure) std::rethrow_exception(failure);
    return exit_code;
  }

 private:
  Session open_session(const SharedFlags& shared) {
    const bool on_terminal = prompts_.has_terminal() && (::isatty(STDIN_FILENO) == 1 || ::isatty(STDERR_FILENO) == 1);
    const Declarations& declared = command_.load_tools(reject_client_call, mcp_handlers(on_terminal));
    SessionOptions options = session_options(shared, declared, on_terminal ? Approvals::ask : Approvals::deny);
    warn_of_unmatched_rules(options.policy, shared, declared);
    asks_for_approval_ = options.approvals == Approvals::ask;
    if (asks_for_approval_ && !prompts_.has_terminal()) throw std::invalid_argument("--approvals ask needs a terminal");
    if (shared.session.has_builtin("request_user_input")) options.question_tool = Callers{};
    options.on_event = [this](const Event& event) { observe(event); };
    options.on_output = [this](const std::string&, const OutputItem& item) { show(item); };
    options.on_notification = [this](const std::string&, const std::string& text) {
      return report_->notification(text);
    };
    return command_.host().open_session(std::move(options));
  }

  McpOptions mcp_handlers(bool on_terminal) {
    McpOptions handlers;
    if (console_.shows_status())
      handlers.on_progress = [this](const McpProgress& report) { progress_.observe(report); };
    if (on_terminal) {
      handlers.on_elicitation = [this](const McpElicitation& question, const auto& reply) {
        prompts_.ask(question, reply);
      };
    }
    return handlers;
  }

  asio::awaitable<void> run_all(std::vector<Script> scripts) {
    if (console_.shows_status()) show_status();
    int exit_code = exit_completed;
    for (Script& script : scripts) {
      if (exit_code == exit_completed && !command_.is_stopping()) exit_code = co_await run_one(std::move(script));
    }
    co_await session_.async_close();
    console_.clear_status();
    command_.stop(exit_code);
  }

  asio::awaitable<int> run_one(Script script) {
    report_->begin(script.name);
    const ObserveOptions to_the_end{.yield_time = forever};
    Observation seen = co_await session_.async_exec(std::move(script.source), to_the_end);
    show_items(seen);
    while (seen.status == Status::yielded) {
      const std::vector<std::string> earlier_notes = std::move(seen.notes);
      seen = co_await session_.async_wait(seen.cell_id, to_the_end);
      seen.notes.insert(seen.notes.begin(), earlier_notes.begin(), earlier_notes.end());
      show_items(seen);
    }
    // When the reader has gone, as `head` does, there is nothing to tell.
    if (console_.output_error() != EPIPE) report_->end(seen);
    check_output();
    co_return exit_code_for(seen);
  }

  /// With an output budget, the items come in the observation. The last repeats the error, which Report::end shows.
  void show_items(Observation& seen) {
    const OutputItem error{.content = script_error_text(seen.error)};
    if (seen.status == Status::failed && !seen.items.empty() && seen.items.back() == error) seen.items.pop_back();
    for (const OutputItem& item : seen.items) show(item);
  }

  void show(const OutputItem& item) {
    report_->item(item);
    check_output();
  }

  void check_output() {
    const int error = console_.output_error();
    // An interrupted write is followed by its signal.
    if (error != 0 && error != EINTR && !command_.is_stopping()) command_.stop(exit_code_for_output_error(error));
  }

  void observe(const Event& event) {
    progress_.observe(event);
    const Event::Body& body = event.body;
    if (const auto* plan = std::get_if<PlanUpdated>(&body)) console_.err(plan_text(*plan));
    if (std::holds_alternative<QuestionsAsked>(body)) prompts_.ask(event);
    if (std::holds_alternative<ApprovalRequested>(body) && asks_for_approval_) prompts_.ask(event);
    if (std::holds_alternative<CallEnded>(body)) prompts_.withdraw(event.call_id);
  }

  void show_status() {
    const std::string line = progress_.line(std::chrono::system_clock::now());
    if (!line.empty() && !prompts_.is_asking()) console_.set_status(line);
    status_timer_.expires_after(status_interval);
    status_timer_.async_wait([this](const auto& cancelled) {
      if (!cancelled) show_status();
    });
  }

  CommandHost command_;
  Console console_;
  std::unique_ptr<Report> report_;
  Progress progress_;
  Prompts prompts_;
  asio::steady_timer status_timer_;
  bool asks_for_approval_ = false;
  Session session_;
};

}  // namespace

int run(SharedFlags shared, const RunFlags& flags) {
  if (flags.scripts.empty())
    throw std::invalid_argument("run needs a script: a file, - for standard input, or -e SOURCE");
  // All are read first, so that a misspelt name is found before any script has had an effect.
  std::vector<Script> scripts;
  scripts.reserve(flags.scripts.size());
  for (const RunFlags::Script& given : flags.scripts)
    scripts.push_back(read_script(given, shared.session.options.cells.limits.source_bytes));
  std::optional<TypeScript>& typescript = shared.session.options.cells.typescript;
  if (!typescript && std::ranges::any_of(flags.scripts, is_typescript_file)) typescript = TypeScript::always;
  return RunCommand(shared, flags.json).run(std::move(scripts));
}

}  // namespace toolcell::cli
