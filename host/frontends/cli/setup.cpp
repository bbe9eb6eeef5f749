#include "cli/setup.hpp"

#include <algorithm>
#include <iostream>
#include <stdexcept>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>

#include <toolcell/error_codes.hpp>
#include <toolcell/openapi.hpp>

#include "base/concat.hpp"
#include "catalog/script_tools.hpp"
#include "cli/console.hpp"
#include "cli/signals.hpp"
#include "settings/declared_tools.hpp"
#include "shell/shell.hpp"

namespace toolcell::cli {
namespace {

/// Starts the servers side by side.
std::vector<McpListing> connect_by(std::shared_ptr<McpClient>& client, const std::vector<McpServer>& servers,
                                   Time deadline) {
  constexpr std::chrono::milliseconds signal_delay{20};
  // A signal ends the program, but must not cut off the refresh of a token, whose old one may be spent by then.
  const HeldSignals signals;
  std::vector<std::future<std::vector<McpListing>>> started;
  started.reserve(servers.size());
  for (const McpServer& server : servers) started.push_back(client->async_connect({server}, boost::asio::use_future));
  std::vector<McpListing> listings;
  for (auto& listed : started) {
    const std::string& name = servers[listings.size()].name;
    McpListing late{.server = name,
                    .error = concat("MCP server `", name, "` is slow; its tools come when it has started")};
    bool is_ready = false;
    do {
      is_ready = listed.wait_until(std::min(deadline, Clock::now() + signal_delay)) == std::future_status::ready;
      signals.end_if_signalled([&] { client.reset(); });
    } while (!is_ready && Clock::now() < deadline);
    listings.push_back(is_ready ? std::move(listed.get().front()) : std::move(late));
  }
  return listings;
}

void connect_servers(Host& host, const std::vector<McpServer>& servers, const LoadOptions& options, Declarations& all) {
  settings::check_server_names(servers);
  all.mcp_client = std::make_shared<McpClient>(host, options.mcp);
  all.mcp_listings = connect_by(all.mcp_client, servers, options.deadline);
  for (const McpListing& listing : all.mcp_listings) {
    if (!listing.error.empty()) options.warn(listing.error);
    std::ranges::for_each(listing.warnings, options.warn);
    all.specs.insert(all.specs.end(), listing.tools.begin(), listing.tools.end());
  }
}

void add_api(const Json& entry, const std::filesystem::path& folder, settings::DeclaredTools& declared) {
  OpenApiEntry read = read_openapi_entry(entry, folder);
  std::ranges::move(read.warnings, std::back_inserter(declared.warnings));
  if (!read.api) return;
  OpenApiTools offered = openapi_tools(*read.api);
  std::ranges::move(offered.tools, std::back_inserter(declared.tools));
  std::ranges::move(offered.warnings, std::back_inserter(declared.warnings));
}

/// Adds the tools of one file, and returns its MCP servers.
std::vector<McpServer> add_tool_file(Host& host, const std::filesystem::path& file, const SharedFlags& flags,
                                     const LoadOptions& options, Declarations& all) {
  ToolList list = read_tool_file(file);
  const auto about_file = [&](const auto&... pieces) { return concat(file.native(), ": ", pieces...); };
  try {
    settings::DeclaredTools declared =
        settings::make_tools(std::move(list), flags.session.options.cells.limits, options.on_client_call);
    for (const Json& entry : declared.api_entries) add_api(entry, file.parent_path(), declared);
    for (Tool& tool : declared.tools) {
      if (const std::string name = catalog::name_in_scripts(tool.spec); flags.session.has_builtin(name))
        all.collisions.push_back(
            about_file('`', name, "` is the name of a built-in tool; rename it, or pass --no-builtin-tools"));
      all.specs.push_back(tool.spec);
      std::ranges::move(host.add(std::move(tool)), std::back_inserter(declared.warnings));
    }
    for (const std::string& warning : declared.warnings) options.warn(about_file(warning));
    std::ranges::move(declared.other_entries, std::back_inserter(all.other_entries));
    return std::move(declared.servers);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(about_file(error.what()));
  }
}

}  // namespace

void print_warning(const std::string& warning) { std::cerr << "toolcell: warning: " << printable(warning) << '\n'; }

void reject_client_call(const ToolCall& call) {
  throw ToolError(
      concat("tool `", call.name, "` has no \"command\" in its tools file, and there is no client here to run it"),
      call_error::not_runnable);
}

Declarations add_declared_tools(Host& host, const SharedFlags& flags, const LoadOptions& options) {
  Declarations all;
  std::vector<McpServer> servers;
  for (const std::filesystem::path& file : flags.tool_files)
    std::ranges::move(add_tool_file(host, file, flags, options, all), std::back_inserter(servers));
  for (const std::filesystem::path& file : flags.mcp_configs) {
    McpConfig config = read_mcp_config(file, flags.session.options.workspace);
    std::ranges::for_each(config.warnings, options.warn);
    std::ranges::move(config.servers, std::back_inserter(servers));
  }
  if (!servers.empty()) connect_servers(host, servers, options, all);
  return all;
}

std::vector<std::string> unmatched_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared) {
  std::vector<std::string> names = flags.session.builtin_tools;
  names.emplace_back("tool_search");
  for (const ToolSpec& spec : declared.specs) names.push_back(catalog::name_in_scripts(spec));
  std::vector<std::string> warnings = settings::unmatched_rules(policy, names);
  for (std::string& warning : warnings) warning = concat(flags.policy_file.native(), ": ", warning);
  return warnings;
}

void warn_of_unmatched_rules(const Policy& policy, const SharedFlags& flags, const Declarations& declared) {
  std::ranges::for_each(unmatched_rules(policy, flags, declared), print_warning);
}

settings::SessionSettings session_settings(const SharedFlags& flags, const Declarations& declared) {
  if (!declared.collisions.empty()) throw std::invalid_argument(declared.collisions.front());
  settings::SessionSettings session = flags.session;
  SessionOptions& options = session.options;
  if (!flags.policy_file.empty()) options.policy = read_policy_file(flags.policy_file);
  options.tool_search = options.tool_search || !settings::find_entry(declared.other_entries, "tool_search").is_null();
  options.output_in_events = flags.trace.content.output;
  return session;
}

SessionOptions session_options(const SharedFlags& flags, const Declarations& declared, Approvals default_approvals) {
  return settings::session_options(session_settings(flags, declared), default_approvals);
}

shell::SandboxReport check_sandbox(const Host& host, const SharedFlags& flags) {
  const SessionOptions& session = flags.session.options;
  const shell::Options options{session.workspace, settings::sandbox_options(flags.session), session.environment};
  return boost::asio::co_spawn(host.get_executor(), shell::check_sandbox(options), boost::asio::use_future).get();
}

}  // namespace toolcell::cli
