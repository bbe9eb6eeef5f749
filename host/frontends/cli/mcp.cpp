#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <stdexcept>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "async/alarm.hpp"
#include "base/concat.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/prompts.hpp"
#include "cli/setup.hpp"
#include "cli/signals.hpp"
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
  warn_of_idle_rules(session.policy, shared, declared);
  // MCP has nowhere to show a plan.
  session.plan_tool = false;
  return {.session = std::move(session),
          .approval_text = approval_text,
          .default_session = !flags.http,
          .sessions = flags.sessions};
}

/// One `toolcell mcp`. All of it happens on the thread that calls run().
class Serving {
 public:
  Serving(const SharedFlags& shared, const McpFlags& flags)
      : host_({.executor = context_.get_executor()}),
        declared_(
            add_declared_tools(host_, shared, reject_client_call, relay_questions(), Clock::now() + time_for_servers)),
        tools_(host_, tools_options(declared_, shared, flags)),
        server_{.tools = &tools_,
                .instructions = mcp_server::ScriptTools::instructions(),
                .message_bytes = flags.message_mib * mebibyte},
        idle_time_(std::chrono::round<Clock::duration>(std::chrono::duration<double>(flags.idle_seconds))) {
    trace_if_asked(host_, shared);
  }

  void serve_stdio() {
    mcp_server::serve_stdio(context_.get_executor(), server_, [this] { stop(exit_completed); });
  }

  void serve_http(mcp_server::HttpOptions options) {
    std::cout << mcp_server::serve_http(context_.get_executor(), server_, std::move(options)) << '\n' << std::flush;
  }

  int run() {
    signals_.on_first([this](int signal) { stop(exit_signal_base + signal); });
    sweep();
    context_.run();
    return exit_code_.value_or(exit_completed);
  }

 private:
  McpOptions relay_questions() {
    return {.on_elicitation = [this](const McpElicitation& question, const std::function<void(McpAnswer)>& reply) {
      boost::asio::post(context_, [this, question, reply] { tools_.relay(question, reply); });
    }};
  }

  void sweep() {
    const Time now = Clock::now();
    server_.expire(now - idle_time_);
    tools_.expire(now - idle_time_);
    next_sweep_.set(now + idle_time_ / sweeps_per_idle_time);
  }

  void stop(int exit_code) {
    if (exit_code_) return;
    exit_code_ = exit_code;
    tools_.close([this] { context_.stop(); });
  }

  boost::asio::io_context context_{1};
  Signals signals_{context_.get_executor()};
  Host host_;
  Declarations declared_;
  mcp_server::ScriptTools tools_;
  mcp_server::Server server_;
  Clock::duration idle_time_;
  Alarm next_sweep_{context_.get_executor(), [this] { sweep(); }};
  std::optional<int> exit_code_;
};

}  // namespace

int serve_mcp(const SharedFlags& shared, const McpFlags& flags) {
  const std::string token = take_token(flags);
  Serving serving(shared, flags);
  if (flags.http) {
    serving.serve_http({.address = *flags.http,
                        .access = {token, flags.allowed_hosts, flags.allowed_origins},
                        .connections = flags.connections});
  } else {
    serving.serve_stdio();
  }
  return serving.run();
}

}  // namespace toolcell::cli
