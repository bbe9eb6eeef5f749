// `toolcell items`: joins a LineServer to standard input and output.

#include <unistd.h>

#include <boost/asio/post.hpp>

#include "base/spawn.hpp"
#include "cli/command_host.hpp"
#include "cli/console.hpp"
#include "cli/input_reader.hpp"
#include "cli/output_queue.hpp"
#include "lines/line_server.hpp"

namespace toolcell::cli {
namespace {

lines::InputLimits input_limits(const SharedFlags& shared, const ItemsFlags& flags) {
  // A value may double in size when it is written into a string.
  const std::size_t line_bytes = 2 * shared.session.options.cells.limits.value_bytes + 128 * mebibyte;
  return {line_bytes, flags.queued_input_bytes > 0 ? flags.queued_input_bytes : 4 * line_bytes};
}

class ItemsCommand {
 public:
  ItemsCommand(const SharedFlags& shared, const ItemsFlags& flags)
      : diagnostics_as_lines_(flags.diagnostics),
        command_(shared, command_options()),
        output_(command_.executor(), duplicate(STDOUT_FILENO, STDERR_FILENO + 1), flags.unread_output_bytes,
                [this](int error) { command_.stop(exit_code_for_output_error(error)); }),
        reader_(input_limits(shared, flags), [this](std::vector<lines::InputLine> lines) { post(std::move(lines)); }),
        server_(command_.host(), output_, server_options(shared, flags)) {}

  int run() {
    return command_.run([this] { server_.close(); });
  }

 private:
  CommandHost::Options command_options() {
    CommandHost::Options options{.warn = [this](const std::string& warning) { warn(warning); },
                                 .session_name = [this](const std::string& id) { return server_.name_of(id); }};
    if (diagnostics_as_lines_) {
      options.on_diagnostic = [this](const Diagnostic& fault) {
        constexpr std::string_view prefix = "warning: ";
        const bool warns = fault.message.starts_with(prefix);
        lines::SessionOutput(output_, server_.name_of(fault.session_id))
            .write(
                lines::diagnostic_line(warns ? "warning" : "error", fault.message.substr(warns ? prefix.size() : 0)));
      };
    }
    return options;
  }

  lines::LineServerOptions server_options(const SharedFlags& shared, const ItemsFlags& flags) {
    const auto ask = [this](const McpElicitation& question, const auto& reply) { server_.ask(question, reply); };
    const Declarations& declared = command_.load_tools({}, {.on_elicitation = ask});
    lines::LineServerOptions options{.defaults = flags.defaults,
                                     .shared_entries = declared.other_entries,
                                     .shared_listings = declared.mcp_listings,
                                     .skill_library = flags.skill_library,
                                     .max_sessions = flags.sessions,
                                     .on_warning = [this](const std::string& warning) { warn(warning); },
                                     .on_done = [this] { command_.finish(&output_); }};
    options.defaults.session = session_settings(shared, declared);
    options.on_default_session = [this, &shared, &declared, policy = options.defaults.session.options.policy] {
      for (const std::string& warning : unmatched_rules(policy, shared, declared)) warn(warning);
    };
    return options;
  }

  /// Runs on the reader's thread. The server exists by the time the loop runs.
  void post(std::vector<lines::InputLine> lines) {
    boost::asio::post(command_.host().get_executor(),
                      [this, lines = std::move(lines)]() mutable { server_.receive(std::move(lines)); });
  }

  void warn(const std::string& warning) {
    if (diagnostics_as_lines_) {
      lines::SessionOutput(output_, nullptr).write(lines::diagnostic_line("warning", warning));
    } else {
      print_warning(warning);
    }
  }

  bool diagnostics_as_lines_;
  CommandHost command_;
  OutputQueue output_;
  InputReader reader_;
  lines::LineServer server_;
};

}  // namespace

int items(const SharedFlags& shared, const ItemsFlags& flags) { return ItemsCommand(shared, flags).run(); }

}  // namespace toolcell::cli
