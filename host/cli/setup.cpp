#include "cli/setup.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <iostream>
#include <set>
#include <stdexcept>

#include <toolcell/catalog.hpp>
#include <toolcell/image.hpp>

#include "base/concat.hpp"
#include "base/descriptor.hpp"
#include "base/file.hpp"
#include "cli/console.hpp"
#include "shell/command_tool.hpp"

namespace toolcell::cli {
namespace {

Tool image_tool(const SharedFlags& flags) {
  ViewImageOptions options{.workspace = flags.workspace};
  if (flags.sandbox.readable_roots && flags.sandbox.mode != SandboxMode::danger_full_access) {
    options.readable_roots = flags.sandbox.writable_roots;
    std::ranges::copy(*flags.sandbox.readable_roots, std::back_inserter(*options.readable_roots));
  }
  return view_image_tool(options);
}

Approvals approvals_named(const std::string& name, Approvals otherwise) {
  if (name.empty()) return otherwise;
  if (name == "ask") return Approvals::ask;
  return name == "allow" ? Approvals::allow : Approvals::deny;
}

void warn(const std::string& text) { std::cerr << "toolcell: warning: " << printable(text) << '\n'; }

/// A subcommand may have blocked these signals to take them on its executor, which does not run yet. Until then they
/// simply end the program, and the servers end with it.
std::vector<McpListing> connect_interruptibly(McpClient& client, std::vector<McpServer> servers) {
  sigset_t ending;
  sigset_t before;
  ::sigemptyset(&ending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaddset(&ending, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &ending, &before);
  std::vector<McpListing> listings = client.connect(std::move(servers));
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return listings;
}

void connect_servers(Host& host, std::vector<McpServer> servers, McpOptions options, Declarations& all) {
  std::set<std::string> names;
  for (const McpServer& server : servers) {
    if (!names.insert(server.name).second)
      throw std::invalid_argument(concat("two MCP servers are named `", server.name, '`'));
  }
  all.mcp_client = std::make_shared<McpClient>(host, std::move(options));
  all.mcp_listings = connect_interruptibly(*all.mcp_client, std::move(servers));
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
                                McpOptions mcp_options) {
  Declarations all;
  std::vector<McpServer> servers;
  for (const std::filesystem::path& file : flags.tool_files) {
    ToolList list = read_tool_file(file);
    std::ranges::move(list.specs(), std::back_inserter(all.specs));
    std::ranges::copy(list.other_entries, std::back_inserter(all.other_entries));
    try {
      add_declared_servers(list, servers);
      for (DeclaredTool& declared : list.tools) {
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
  if (!servers.empty()) connect_servers(host, std::move(servers), std::move(mcp_options), all);
  return all;
}

void reject_client_call(const ToolCall& call) {
  throw ToolError(
      concat("tool `", call.name, "` has no \"command\" in its tools file, and there is no client here to run it"),
      "not_runnable");
}

SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals) {
  SessionOptions options{
      .cells = flags.cells,
      .sandbox = flags.sandbox,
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
  options.tools.push_back(image_tool(flags));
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
