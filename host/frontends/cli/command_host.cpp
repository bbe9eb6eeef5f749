#include "cli/command_host.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include "net/listener.hpp"

namespace toolcell::cli {

CommandHost::CommandHost(const SharedFlags& flags, Options options)
    : flags_(&flags), options_(std::move(options)), host_(start_host()) {
  net::raise_descriptor_limit();
  if (flags.trace.file.empty()) return;
  Trace& trace = trace_.emplace(executor(), flags.trace, options_.warn);
  host_.subscribe([this, &trace](const Event& event) {
    trace.write(event, options_.session_name ? options_.session_name(event.session_id) : Json());
  });
}

Host CommandHost::start_host() {
  RuntimeOptions runtime{
      .executor = executor(), .spares = options_.spares, .memory_budget_bytes = flags_->memory_budget_bytes};
  // The worker starts while the command loads its tools and greets its client.
  runtime.on_start_failure = [this](const std::string& why) {
    start_failure_ = why;
    context_.stop();
  };
  if (options_.on_diagnostic) {
    runtime.on_diagnostic = [this](const Diagnostic& fault) {
      boost::asio::post(context_, [this, fault] { options_.on_diagnostic(fault); });
    };
  }
  const DefaultSignals interruptible;
  return Host(runtime);
}

const Declarations& CommandHost::load_tools(const ClientHandler& on_client_call, const McpOptions& handlers,
                                            Time deadline) {
  // The MCP client calls its handlers on a thread of its own.
  McpOptions relayed;
  if (handlers.on_elicitation) {
    relayed.on_elicitation = [this, ask = handlers.on_elicitation](const McpElicitation& question, const auto& reply) {
      boost::asio::post(context_, [=] { ask(question, reply); });
    };
  }
  if (handlers.on_progress) {
    relayed.on_progress = [this, show = handlers.on_progress](const McpProgress& report) {
      boost::asio::post(context_, [=] { show(report); });
    };
  }
  declared_ = add_declared_tools(
      host_, *flags_, {.on_client_call = on_client_call, .mcp = relayed, .deadline = deadline, .warn = options_.warn});
  return declared_;
}

int CommandHost::run(std::function<void()> shut_down) {
  shut_down_ = std::move(shut_down);
  signals_.on_first([this](int signal) { on_signal(signal); });
  const auto work = boost::asio::make_work_guard(context_);
  run_reporting_exceptions(context_, options_.when_idle, host_.diagnostics());
  if (start_failure_) throw std::runtime_error(*start_failure_);
  return exit_code_.value_or(exit_completed);
}

void CommandHost::on_signal(int signal) {
  signal_ = signal;
  stop(exit_signal_base + signal);
  if (finished_) context_.stop();
}

void CommandHost::stop(int exit_code) {
  if (exit_code_) return;
  exit_code_ = exit_code;
  if (!finished_) shut_down_();
}

void CommandHost::finish(lines::LineOutput* output) {
  finished_ = true;
  const auto end_loop = [this](bool) { context_.stop(); };
  if (signal_ != 0) {
    // Posting lets the writes that are already queued run first.
    boost::asio::post(context_, [end_loop] { end_loop(false); });
  } else if (output != nullptr) {
    output->when_written([this](bool) { finish(); });
  } else if (trace_) {
    trace_->when_written(end_loop);
  } else {
    end_loop(true);
  }
}

}  // namespace toolcell::cli
