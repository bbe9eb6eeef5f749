// toolcell: the command line. This file has the flags; commands.hpp has what they lead to.

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "flags/cell_flags.hpp"

namespace toolcell::cli {
namespace {

/// A closed standard descriptor would be taken by the next one that is opened, and then be read or written by mistake.
/// Each gets /dev/null, opened in the direction that makes using it fail as before.
void reserve_standard_descriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

/// Adds an option that may be repeated, and takes one value each time.
template <class Value>
void add_repeated(CLI::App& app, const std::string& name, std::vector<Value>& target, const std::string& placeholder,
                  const std::string& help) {
  app.add_option(name, target, help)->allow_extra_args(false)->type_name(placeholder);
}

void add_shared_flags(CLI::App& command, SharedFlags& flags) {
  add_repeated(command, "--tools", flags.tool_files, "FILE", "A JSON list of tool declarations");
  add_repeated(command, "--mcp-config", flags.mcp_configs, "FILE", "A JSON file of MCP servers, whose tools are added");
  command.add_option("--policy", flags.policy_file, "Rules that allow, deny or ask about calls")->type_name("FILE");
  CLI::Option* trace =
      command.add_option("--trace", flags.trace.file, "Append every event to this file, as JSON lines");
  trace->type_name("FILE");
  command.add_flag("--trace-results", flags.trace.content.results, "Put each call's result in the trace")->needs(trace);
  command.add_flag("--trace-output", flags.trace.content.output, "Put each script's output in the trace")->needs(trace);
  add_flags(command, settings::session_option_table(flags.session), "Sessions");
  add_cell_flags(command, flags.session.options.cells);
  add_memory_budget_flag(command, flags.memory_budget_bytes);
}

void add_run_flags(CLI::App& command, RunFlags& flags) {
  // Files and -e are taken as they come, so that they run in the order given.
  const auto add_scripts = [&](const std::string& name, bool is_source, const std::string& help) {
    const auto take = [&flags, is_source](const std::vector<std::string>& arguments) {
      for (const std::string& argument : arguments) flags.scripts.push_back({argument, is_source});
      return true;
    };
    return command.add_option(name, take, help)->trigger_on_parse()->take_all();
  };
  add_scripts("files", false, "Scripts to run; - is standard input")->expected(1, -1)->type_name("FILE");
  add_scripts("-e,--eval", true, "A script, given here")->type_name("SOURCE");
  command.add_flag("--json", flags.json, "Print one JSON object for each script");
  command.footer(
      "Exit codes: 0 completed, 1 a script failed, 2 bad usage or configuration, 3 a limit ended it, 130 interrupted.");
}

void add_tools_flags(CLI::App& command, ToolsFlags& flags) {
  command.add_option("--format", flags.format, "Print the declarations in this form")
      ->check(CLI::IsMember({"responses", "chat", "anthropic", "mcp", "ts", "cost"}));
  command.add_option("--search", flags.search, "Only the tools that fit these words, best first")->type_name("QUERY");
  command.add_flag("--strict", flags.strict, "Rewrite the parameters in the strict subset, or say what prevents that");
  command.add_flag("--with-builtin", flags.with_builtin,
                   "Include the built-in tools, which are otherwise shown only alone");
}

void add_items_flags(CLI::App& command, ItemsFlags& flags) {
  add_flags(command, lines::items_option_table(flags.defaults));
  settings::OptionValue queued_input = settings::mebibytes(flags.queued_input_bytes, {.least = 1});
  queued_input.shown_default = "1024";
  add_flags(command, {{.flag = "--diagnostics",
                       .value = settings::toggle(flags.diagnostics),
                       .help = "Write warnings as toolcell.diagnostic lines, not to standard error"},
                      {.flag = "--sessions", .value = settings::count(flags.sessions, 1), .help = "Sessions at once"},
                      {.flag = "--queued-input-mib",
                       .value = queued_input,
                       .help = "Memory for lines that wait their turn; further lines are refused"},
                      {.flag = "--unread-output-mib",
                       .value = settings::mebibytes(flags.unread_output_bytes),
                       .help = "Output that the client may leave unread before its lines have to wait"}});
  command.add_option("--skill-library", flags.skill_library, "Where a skill_reference is looked up")->type_name("DIR");
  command.footer("Approvals and questions go to the client, unless --approvals says otherwise.");
}

void add_mcp_flags(CLI::App& command, McpFlags& flags) {
  // Given an optional, CLI11 would take an empty address for none.
  CLI::Option* http = command.add_option_function<std::string>(
      "--http", [&flags](const std::string& address) { flags.http = address; },
      "Listen here; a port alone is on 127.0.0.1");
  http->type_name("[HOST:]PORT");
  command.add_option("--token-file", flags.token_file, "Has the bearer token, in place of TOOLCELL_MCP_TOKEN")
      ->type_name("FILE")
      ->needs(http);
  add_repeated(command, "--allow-host", flags.allowed_hosts, "NAME", "A name by which clients reach this server");
  add_repeated(command, "--allow-origin", flags.allowed_origins, "ORIGIN", "Accept requests with this Origin");
  command.add_option("--instance", flags.instance, "Starts each handle, so that a load balancer can route by it")
      ->type_name("NAME")
      ->needs(http);
  const auto add_limit = [&](const std::string& name, auto& value, auto least, const std::string& help) {
    const auto range = CLI::Range(least, static_cast<decltype(least)>(100'000'000)).description("");
    command.add_option(name, value, help)->type_name("N")->capture_default_str()->check(range);
  };
  add_limit("--connections", flags.connections, 1, "HTTP connections at once");
  add_limit("--sessions", flags.sessions, 1, "Sessions at once");
  add_limit("--idle-seconds", flags.idle_seconds, 0.1, "How long an unused session or unanswered question is kept");
  add_limit("--drain-seconds", flags.drain_seconds, 0.0, "Over HTTP, how long scripts may go on after SIGTERM");
  add_limit("--message-mib", flags.message_mib, 1, "Size of one message from a client");
  command.footer("Unless --approvals says otherwise, the client's user is asked.");
}

void add_server_name(CLI::App& command, LoginFlags& flags) {
  command.add_option("server", flags.server, "The server's name in its --mcp-config file")->required();
}

int parse_and_run(int count, char** arguments) {
  CLI::App app("Runs JavaScript that calls tools, each script in a fresh and confined V8 isolate.", "toolcell");
  app.set_version_flag("--version", "toolcell " TOOLCELL_VERSION);
  app.require_subcommand(1);

  SharedFlags shared;
  RunFlags run_flags;
  ToolsFlags tools_flags;
  ItemsFlags items_flags;
  McpFlags mcp_flags;
  LoginFlags login_flags;
  bool doctor_json = false;
  // Only the subcommand that is named gets its flags, since adding them all would slow every start.
  const auto add_command = [&](const char* name, const char* help, std::function<void(CLI::App&)> add_own_flags) {
    CLI::App* command = app.add_subcommand(name, help);
    return command->preparse_callback([&shared, command, add_own_flags = std::move(add_own_flags)](std::size_t) {
      add_own_flags(*command);
      add_shared_flags(*command, shared);
    });
  };
  const CLI::App& run_command =
      *add_command("run", "Run scripts in order in one session, and stop at the first failure", [&](CLI::App& command) {
        // A person reads this output, so it has no budget unless one is asked for.
        shared.session.options.max_output_tokens.reset();
        add_run_flags(command, run_flags);
      });
  const CLI::App& tools_command = *add_command("tools", "List, check, convert or search tools",
                                               [&](CLI::App& command) { add_tools_flags(command, tools_flags); });
  const CLI::App& items_command = *add_command("items", "Serve a harness in any language, one JSON object a line",
                                               [&](CLI::App& command) { add_items_flags(command, items_flags); });
  const CLI::App& mcp_command = *add_command("mcp", "Serve exec, wait and tool_search to MCP clients",
                                             [&](CLI::App& command) { add_mcp_flags(command, mcp_flags); });
  add_command("doctor", "Run a real cell and a sandboxed command, and say what is wrong", [&](CLI::App& command) {
    command.add_flag("--json", doctor_json, "Print the findings as one JSON object");
  });
  const CLI::App& login_command =
      *add_command("login", "Log in to an MCP server that uses OAuth", [&](CLI::App& command) {
        add_server_name(command, login_flags);
        add_repeated(command, "--scope", login_flags.scopes, "SCOPE", "Ask for this scope too");
      });
  const CLI::App& logout_command = *add_command("logout", "Forget the login of an MCP server",
                                                [&](CLI::App& command) { add_server_name(command, login_flags); });

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_completed : exit_bad_usage;
  }
  if (run_command) return run(shared, run_flags);
  if (tools_command) return tools(shared, tools_flags);
  if (items_command) return items(shared, items_flags);
  if (mcp_command) return serve_mcp(shared, mcp_flags);
  if (login_command) return log_in(shared, login_flags);
  if (logout_command) return log_out(shared, login_flags);
  return doctor(shared, doctor_json);
}

}  // namespace
}  // namespace toolcell::cli

int main(int count, char** arguments) {
  toolcell::cli::reserve_standard_descriptors();
  try {
    return toolcell::cli::parse_and_run(count, arguments);
  } catch (const std::exception& error) {
    std::cerr << "toolcell: " << error.what() << '\n';
    return toolcell::cli::exit_bad_usage;
  }
}
