#include "cli/setup.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <set>
#include <stdexcept>

#include <boost/asio/use_future.hpp>

#include <toolcell/catalog.hpp>
#include <toolcell/image.hpp>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "base/nearest_names.hpp"
#include "base/script_name.hpp"
#include "catalog/script_tools.hpp"
#include "cli/console.hpp"
#include "policy/glob.hpp"
#include "shell/command_tool.hpp"

namespace toolcell::cli {
namespace {

/// The tools that --no-builtin-tools leaves out.
std::vector<std::string> built_in_names(const SharedFlags& flags) {
  if (flags.no_builtin_tools) return {};
  return {"exec_command", "write_stdin", "shell", "apply_patch", "view_image", "update_plan", "request_user_input"};
}

void make_absolute(std::vector<std::filesystem::path>& roots, std::string_view flag) {
  for (std::filesystem::path& root : roots) {
    std::error_code error;
    std::filesystem::path real = std::filesystem::canonical(root, error);
    if (error) throw std::invalid_argument(concat(flag, ' ', root.native(), ": ", error.message()));
    root = std::move(real);
  }
}

Approvals approvals_named(const std::string& name, Approvals otherwise) {
  if (name.empty()) return otherwise;
  if (name == "ask") return Approvals::ask;
  return name == "allow" ? Approvals::allow : Approvals::deny;
}

void warn(const std::string& text) { std::cerr << "toolcell: warning: " << printable(text) << '\n'; }

/// A subcommand may have blocked these signals to take them on its executor, which does not run yet. Until then they
/// simply end the program, and the servers end with it.
bool is_ready_by(const std::future<std::vector<McpListing>>& listed, Time deadline) {
  sigset_t ending;
  sigset_t before;
  ::sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&ending, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &ending, &before);
  const std::future_status status = listed.wait_until(deadline);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return status == std::future_status::ready;
}

/// Starts them side by side. One that is late goes on starting, and has an error for its listing.
std::vector<McpListing> connect_by(McpClient& client, const std::vector<McpServer>& servers, Time deadline) {
  std::vector<std::future<std::vector<McpListing>>> started;
  started.reserve(servers.size());
  for (const McpServer& server : servers) started.push_back(client.async_connect({server}, boost::asio::use_future));
  std::vector<McpListing> listings;
  for (auto& listed : started) {
    const std::string& name = servers[listings.size()].name;
    McpListing late{.server = name,
                    .error = concat("MCP server `", name, "` is slow; its tools come when it has started")};
    listings.push_back(is_ready_by(listed, deadline) ? std::move(listed.get().front()) : std::move(late));
  }
  return listings;
}

void connect_servers(Host& host, const std::vector<McpServer>& servers, McpOptions options, Time deadline,
                     Declarations& all) {
  std::set<std::string> names;
  for (const McpServer& server : servers) {
    if (!names.insert(server.name).second)
      throw std::invalid_argument(concat("two MCP servers are named `", server.name, '`'));
  }
  all.mcp_client = std::make_shared<McpClient>(host, std::move(options));
  all.mcp_listings = connect_by(*all.mcp_client, servers, deadline);
  for (const McpListing& listing : all.mcp_listings) {
    if (!listing.error.empty()) warn(listing.error);
    std::ranges::for_each(listing.warnings, warn);
    all.specs.insert(all.specs.end(), listing.tools.begin(), listing.tools.end());
  }
}

}  // namespace

Tool make_tool(DeclaredTool declared, const SharedFlags& flags, const ClientHandler& on_client_call) {
  if (!declared.command) return client_tool(std::move(declared.spec), on_client_call);
  return shell::command_tool(std::move(declared.spec), {.command = std::move(declared.command->argv),
                                                        .folder = std::move(declared.command->folder),
                                                        .max_output_bytes = flags.cells.limits.value_bytes});
}

void add_declared_servers(const ToolList& list, std::vector<McpServer>& servers) {
  for (const Json& entry : list.other_entries) {
    if (entry.value("type", Json()) != "mcp") continue;
    if (entry.contains("connector_id") || entry.contains("tunnel_id")) {
      warn(concat("the mcp tool ", entry.value("server_label", Json()).dump(),
                  " is left out: only its provider can reach it"));
    } else {
      servers.push_back(read_mcp_declaration(entry));
    }
  }
}

Declarations add_declared_tools(Host& host, const SharedFlags& flags, const ClientHandler& on_client_call,
                                McpOptions mcp_options, Time deadline) {
  Declarations all;
  std::vector<McpServer> servers;
  const std::vector<std::string> built_in = built_in_names(flags);
  for (const std::filesystem::path& file : flags.tool_files) {
    ToolList list = read_tool_file(file);
    std::ranges::move(list.specs(), std::back_inserter(all.specs));
    std::ranges::copy(list.other_entries, std::back_inserter(all.other_entries));
    try {
      add_declared_servers(list, servers);
      for (DeclaredTool& declared : list.tools) {
        if (const std::string name = catalog::name_in_scripts(declared.spec); std::ranges::count(built_in, name) > 0) {
          all.collisions.push_back(concat(file.native(), ": `", name,
                                          "` is the name of a built-in tool; rename it, or pass --no-builtin-tools"));
        }
        for (const std::string& warning : host.add(make_tool(std::move(declared), flags, on_client_call))) {
          warn(concat(file.native(), ": ", warning));
        }
      }
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(concat(file.native(), ": ", error.what()));
    }
  }
  for (const std::filesystem::path& file : flags.mcp_configs) {
    McpConfig config = read_mcp_config(file);
    std::ranges::for_each(config.warnings, warn);
    std::ranges::move(config.servers, std::back_inserter(servers));
  }
  if (!servers.empty()) connect_servers(host, servers, std::move(mcp_options), deadline, all);
  return all;
}

void reject_client_call(const ToolCall& call) {
  throw ToolError(
      concat("tool `", call.name, "` has no \"command\" in its tools file, and there is no client here to run it"),
      "not_runnable");
}

SandboxOptions sandbox_options(const SharedFlags& flags) {
  SandboxOptions sandbox = flags.sandbox;
  make_absolute(sandbox.writable_roots, "--writable-root");
  if (sandbox.readable_roots) make_absolute(*sandbox.readable_roots, "--readable-root");
  return sandbox;
}

std::vector<std::string> idle_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared) {
  std::vector<std::string> names = built_in_names(flags);
  names.emplace_back("tool_search");
  for (const ToolSpec& spec : declared.specs) names.push_back(catalog::name_in_scripts(spec));
  std::vector<std::string> complaints;
  for (const PolicyRule& rule : policy.rules) {
    const auto matches = [&](const std::string& name) { return policy::tool_matches(rule.tool, name); };
    if (rule.tool.empty() || std::ranges::any_of(names, matches)) continue;
    const std::vector<std::string> nearest = nearest_names(script_name(rule.tool), names);
    complaints.push_back(concat(flags.policy_file.native(), ": the rule for `", rule.tool, "` matches no tool",
                                nearest.empty() ? "" : concat("; did you mean `", nearest.front(), "`?")));
  }
  return complaints;
}

void warn_of_idle_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared) {
  std::ranges::for_each(idle_rules(policy, flags, declared), warn);
}

SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals) {
  if (!declared.collisions.empty()) throw std::invalid_argument(declared.collisions.front());
  SessionOptions options{
      .cells = flags.cells,
      .sandbox = sandbox_options(flags),
      .environment = flags.environment,
      .approvals = approvals_named(flags.approvals, default_approvals),
      .tool_search = std::ranges::any_of(
          declared.other_entries, [](const Json& entry) { return entry.value("type", Json()) == "tool_search"; }),
  };
  if (flags.max_output_tokens) options.max_output_tokens = flags.max_output_tokens;
  if (!flags.policy_file.empty()) options.policy = read_policy_file(flags.policy_file);
  if (flags.no_builtin_tools) return options;

  if (!std::filesystem::is_directory(flags.workspace)) {
    throw std::invalid_argument(concat("the workspace ", flags.workspace.native(), " is not a folder"));
  }
  options.workspace = flags.workspace;
  options.tools.push_back(view_image_tool(options.workspace, options.sandbox));
  options.plan_tool = true;
  return options;
}

void trace_if_asked(Host& host, const SharedFlags& flags) {
  if (flags.trace_file.empty()) return;
  // A trace holds scripts and arguments, which are for their owner alone.
  const int fd = ::open(flags.trace_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  const auto file = std::make_shared<Descriptor>(check(fd, flags.trace_file.c_str()));
  host.subscribe([file, name = flags.trace_file.string()](const Event& event) {
    try {
      if (*file) write_all(file->get(), event.to_json().release() + '\n');
    } catch (const std::system_error& error) {
      std::cerr << "toolcell: the trace " << name << " stops here: " << error.code().message() << '\n';
      *file = Descriptor();
    }
  });
}

}  // namespace toolcell::cli
