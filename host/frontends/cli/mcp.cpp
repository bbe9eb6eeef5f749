#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include <toolcell/trusted_files.hpp>

#include "async/alarm.hpp"
#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/command_host.hpp"
#include "cli/prompts.hpp"
#include "mcp_server/drain.hpp"
#include "mcp_server/http_listener.hpp"
#include "mcp_server/script_tools.hpp"
#include "mcp_server/stdio.hpp"

namespace toolcell::cli {
namespace {

constexpr const char* token_variable = "TOOLCELL_MCP_TOKEN";
constexpr std::size_t token_file_bytes = 4096;
constexpr int sweeps_per_idle_time = 16;
/// Our own client is waiting meanwhile, and some give up after ten seconds.
constexpr std::chrono::seconds time_for_servers{7};

/// The token in `given`, which an editor or `echo` may have put white space or a byte order mark around.
std::string token_in(std::string_view given, std::string_view source) {
  std::string text(trimmed(without_bom(given)));
  if (text.empty() || !std::ranges::all_of(text, [](char each) { return each > ' ' && each <= '~'; }))
    throw std::invalid_argument(concat(source, " must hold the token as one word of printable ASCII"));
  return text;
}

/// Also removes the variable, so that no program that we start has it. Call it before there are threads.
std::string take_token(const McpFlags& flags) {
  std::string token;
  if (!flags.token_file.empty()) {
    trust_file(flags.token_file);
    token = token_in(read_file(flags.token_file, token_file_bytes), flags.token_file.native());
  } else if (const char* value = std::getenv(token_variable); value != nullptr && flags.http) {
    token = token_in(value, token_variable);
  }
  ::unsetenv(token_variable);
  return token;
}

mcp_server::ScriptToolsOptions tools_options(const Declarations& declared, const SharedFlags& shared,
                                             const McpFlags& flags) {
  SessionOptions session = session_options(shared, declared, Approvals::ask);
  warn_of_unmatched_rules(session.policy, shared, declared);
  // MCP has nowhere to show a plan.
  session.plan_tool = false;
  return {.session = std::move(session),
          .approval_text = approval_text,
          .default_session = !flags.http,
          .sessions = flags.sessions,
          .instance = flags.instance};
}

Clock::duration duration_of(double seconds) {
  return std::chrono::round<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// One `toolcell mcp`.
class McpCommand {
 public:
  McpCommand(const SharedFlags& shared, const McpFlags& flags)
      : command_(shared, {}),
        tools_(command_.host(), tools_options(load_tools(), shared, flags)),
        server_{.tools = &tools_,
                .instructions = mcp_server::ScriptTools::instructions(),
                .message_bytes = flags.message_mib * mebibyte,
                .instance = flags.instance},
        idle_time_(duration_of(flags.idle_seconds)),
        drain_time_(duration_of(flags.drain_seconds)) {}

  void serve_stdio() {
    mcp_server::serve_stdio(command_.executor(), server_, [this] { command_.stop(exit_completed); });
  }

  void serve_http(mcp_server::HttpOptions options) {
    options.control = drain_.emplace(command_.executor(), server_, tools_).control();
    std::cout << mcp_server::serve_http(command_.executor(), server_, std::move(options)) << '\n' << std::flush;
  }

  int run() {
    sweep();
    return command_.run([this] { shut_down(); });
  }

 private:
  const Declarations& load_tools() {
    const auto relay = [this](const McpElicitation& question, const auto& reply) { tools_.relay(question, reply); };
    return command_.load_tools(reject_client_call, {.on_elicitation = relay}, Clock::now() + time_for_servers);
  }

  void shut_down() {
    const auto finish = [this] { command_.finish(); };
    if (drain_) {
      drain_->start(command_.signal() == SIGTERM ? drain_time_ : Clock::duration::zero(), finish);
    } else {
      tools_.close(finish);
    }
  }

  void sweep() {
    const Time now = Clock::now();
    server_.expire(now - idle_time_);
    tools_.expire(now - idle_time_);
    next_sweep_.set(now + idle_time_ / sweeps_per_idle_time);
  }

  CommandHost command_;
  mcp_server::ScriptTools tools_;
  mcp_server::Server server_;
  Clock::duration idle_time_;
  Clock::duration drain_time_;
  std::optional<mcp_server::Drain> drain_;
  Alarm next_sweep_{command_.executor(), [this] { sweep(); }};
};

}  // namespace

int serve_mcp(const SharedFlags& shared, const McpFlags& flags) {
  if (!flags.instance.empty() && !mcp_server::is_instance_name(flags.instance))
    throw std::invalid_argument("--instance takes at most 63 letters, digits, - and _");
  const std::string token = take_token(flags);
  McpCommand command(shared, flags);
  if (flags.http) {
    command.serve_http({.address = *flags.http,
                        .access = {token, flags.allowed_hosts, flags.allowed_origins},
                        .connections = flags.connections});
  } else {
    command.serve_stdio();
  }
  return command.run();
}

}  // namespace toolcell::cli
