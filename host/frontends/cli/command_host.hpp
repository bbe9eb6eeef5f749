#pragma once

#include <functional>
#include <optional>
#include <string>

#include <boost/asio/io_context.hpp>

#include <toolcell/host.hpp>

#include "async/event_thread.hpp"
#include "cli/setup.hpp"
#include "cli/signals.hpp"
#include "cli/trace.hpp"

namespace toolcell::cli {

/// What `run`, `items` and `mcp` each need: the event loop, the signals, the Host with the tools of the flags, the
/// trace, and a way for MCP servers' questions to reach the command. Every callback comes on the thread that calls
/// run().
class CommandHost {
 public:
  struct Options {
    std::size_t spares = RuntimeOptions().spares;
    WhenIdle when_idle = WhenIdle::sleep;
    Warn warn = print_warning;
    /// Without it, the library's own faults go to standard error.
    DiagnosticHandler on_diagnostic{};
    /// Gives the trace the client's name for a session, or null.
    std::function<Json(const std::string& session_id)> session_name{};
  };

  /// Make it before any thread. Throws if the worker is missing.
  CommandHost(const SharedFlags& flags, Options options);

  Host& host() { return host_; }
  boost::asio::any_io_executor executor() { return context_.get_executor(); }
  /// Is readable while a signal waits to be taken.
  int signal_descriptor() { return signals_.descriptor(); }

  /// As add_declared_tools.
  const Declarations& load_tools(const ClientHandler& on_client_call, const McpOptions& handlers,
                                 Time deadline = Time::max());

  /// Runs the loop until finish(), and returns the exit code. `shut_down` is called at most once, by stop(): it must
  /// end the command's work, and lead to finish(). Throws if the worker cannot run.
  int run(std::function<void()> shut_down);
  /// The first exit code holds. A signal calls this too.
  void stop(int exit_code);
  bool is_stopping() const { return exit_code_.has_value(); }
  /// The signal that has come, or 0.
  int signal() const { return signal_; }
  /// Ends the loop once `output`, if there is one, and the trace have been read. A signal waits for neither.
  void finish(lines::LineOutput* output = nullptr);

 private:
  Host start_host();
  void on_signal(int signal);

  const SharedFlags* flags_;
  Options options_;
  boost::asio::io_context context_{1};
  Signals signals_{context_.get_executor()};
  std::optional<Trace> trace_;
  Host host_;
  Declarations declared_;
  std::function<void()> shut_down_;
  std::optional<int> exit_code_;
  std::optional<std::string> start_failure_;
  int signal_ = 0;
  bool finished_ = false;
};

}  // namespace toolcell::cli
