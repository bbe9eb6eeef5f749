// toolcell: the command line. This file has the flags; commands.hpp has what they lead to.

#include <iostream>
#include <map>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "flags/cell_flags.hpp"

namespace toolcell::cli {
namespace {

/// Adds an option that takes one of the keys of `values`.
template <class Value>
void add_choice(CLI::App& app, const std::string& name, Value& target, const std::map<std::string, Value>& values,
                const std::string& help) {
  app.add_option_function<std::string>(
         name, [&target, values](const std::string& key) { target = values.at(key); }, help)
      ->check(CLI::IsMember(values));
}

/// Adds an option that may be repeated, and takes one value each time.
template <class Value>
void add_repeated(CLI::App& app, const std::string& name, std::vector<Value>& target, const std::string& placeholder,
                  const std::string& help) {
  app.add_option(name, target, help)->allow_extra_args(false)->type_name(placeholder);
}

void add_sandbox_flags(CLI::App& app, SharedFlags& flags) {
  SandboxOptions& sandbox = flags.sandbox;
  add_choice(app, "--sandbox", sandbox.mode,
             {{"read-only", SandboxMode::read_only},
              {"workspace-write", SandboxMode::workspace_write},
              {"danger-full-access", SandboxMode::danger_full_access}},
             "What commands and patches may change (default: workspace-write)");
  add_choice(app, "--sandbox-backend", sandbox.backend,
             {{"auto", SandboxBackend::automatic},
              {"bubblewrap", SandboxBackend::bubblewrap},
              {"landlock", SandboxBackend::landlock}},
             "How commands are confined (default: auto)");
  app.add_flag("--network", sandbox.network, "Let sandboxed commands use the network");
  add_repeated(app, "--writable-root", sandbox.writable_roots, "DIR", "Another folder that commands may write in");
  app.add_option("--readable-root", sandbox.readable_roots,
                 "Let commands read only these, the workspace and the system")
      ->allow_extra_args(false)
      ->type_name("DIR");
  add_repeated(app, "--pass-env", flags.environment.pass, "NAME",
               "Give commands this variable though it looks like a credential");
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& help, SharedFlags& flags) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("--workspace", flags.workspace, "Where commands and patches work (default: .)")->type_name("DIR");
  add_repeated(command, "--tools", flags.tool_files, "FILE", "A JSON list of tool declarations");
  add_repeated(command, "--mcp-config", flags.mcp_configs, "FILE", "A JSON file of MCP servers, whose tools are added");
  command.add_flag("--no-builtin-tools", flags.no_builtin_tools,
                   "Leave out the command, patch, image, plan and question tools");
  add_sandbox_flags(command, flags);
  command.add_option("--policy", flags.policy_file, "Rules that allow, deny or ask about calls")->type_name("FILE");
  command
      .add_option("--approvals", flags.approvals,
                  "The answer to what the policy asks (default: ask on a terminal, else deny)")
      ->check(CLI::IsMember({"ask", "allow", "deny"}));
  command.add_option("--trace", flags.trace_file, "Append every event to this file, as JSON lines")->type_name("FILE");
  command.add_option("--max-output-tokens", flags.max_output_tokens, "Cut a script's output to this budget")
      ->check(CLI::NonNegativeNumber.description(""));
  add_cell_flags(command, flags.cells);
  return command;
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
      ->check(CLI::IsMember({"responses", "chat", "anthropic", "mcp", "ts"}));
  command.add_option("--search", flags.search, "Only the tools that fit these words, best first")->type_name("QUERY");
  command.add_flag("--strict", flags.strict, "Rewrite the parameters in the strict subset, or say what prevents that");
  command.add_flag("--with-builtin", flags.with_builtin,
                   "Include the built-in tools, which are otherwise shown only alone");
}

void add_items_flags(CLI::App& command, ItemsFlags& flags) {
  command.add_flag("--events", flags.events, "Also write every event, as a toolcell.event line");
  command.add_flag("--run-programs", flags.run_programs,
                   "Also run the programs and container commands that a service is taken to be running");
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
  const auto add_limit = [&](const std::string& name, auto& value, auto least, const std::string& help) {
    const auto range = CLI::Range(least, static_cast<decltype(least)>(100'000'000)).description("");
    command.add_option(name, value, help)->type_name("N")->capture_default_str()->check(range);
  };
  add_limit("--connections", flags.connections, 1, "HTTP connections at once");
  add_limit("--sessions", flags.sessions, 1, "Sessions at once");
  add_limit("--idle-seconds", flags.idle_seconds, 0.1, "How long an unused session or unanswered question is kept");
  add_limit("--message-mib", flags.message_mib, 1, "Size of one message from a client");
  command.footer("Unless --approvals says otherwise, the client's user is asked.");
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
  bool doctor_json = false;
  CLI::App& run_command =
      add_command(app, "run", "Run scripts in order in one session, and stop at the first failure", shared);
  CLI::App& tools_command = add_command(app, "tools", "List, check, convert or search tools", shared);
  CLI::App& items_command =
      add_command(app, "items", "Take and give Responses API items, one JSON object a line", shared);
  CLI::App& mcp_command = add_command(app, "mcp", "Serve exec, wait and tool_search to MCP clients", shared);
  CLI::App& doctor_command =
      add_command(app, "doctor", "Run a real cell and a sandboxed command, and say what is wrong", shared);
  add_run_flags(run_command, run_flags);
  add_tools_flags(tools_command, tools_flags);
  add_items_flags(items_command, items_flags);
  add_mcp_flags(mcp_command, mcp_flags);
  doctor_command.add_flag("--json", doctor_json, "Print the findings as one JSON object");

  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_completed : exit_bad_usage;
  }
  if (run_command) return run(shared, run_flags);
  if (tools_command) return tools(shared, tools_flags);
  if (items_command) return items(shared, items_flags);
  if (mcp_command) return serve_mcp(shared, mcp_flags);
  return doctor(shared, doctor_json);
}

}  // namespace
}  // namespace toolcell::cli

int main(int count, char** arguments) {
  try {
    return toolcell::cli::parse_and_run(count, arguments);
  } catch (const std::exception& error) {
    std::cerr << "toolcell: " << error.what() << '\n';
    return toolcell::cli::exit_bad_usage;
  }
}
