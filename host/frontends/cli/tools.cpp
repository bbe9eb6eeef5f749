#include <algorithm>
#include <iostream>
#include <utility>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "catalog/definitions.hpp"
#include "catalog/names.hpp"
#include "catalog/script_tools.hpp"
#include "cli/console.hpp"
#include "cli/setup.hpp"
#include "cli/tool_cost.hpp"
#include "schema/strict.hpp"

namespace toolcell::cli {
namespace {

constexpr std::size_t widest_name_column = 40;
constexpr std::size_t summary_bytes = 100;

/// Gives the specs the keys that the host chose for tools that scripts would spell alike.
void copy_script_names(std::vector<ToolSpec>& specs, const Host& host) {
  const Session session = host.open_session();
  for (ToolSpec& spec : specs) {
    if (const auto tool = session.find_tool(catalog::unique_name(spec.name_space, spec.name)))
      spec.script_name = tool->spec.script_name;
  }
}

std::vector<ToolSpec> matching(const std::vector<ToolSpec>& specs, const std::string& query) {
  std::vector<ToolSpec> found;
  for (const std::size_t position : ToolIndex(specs).search(query)) found.push_back(specs[position]);
  return found;
}

/// Returns whether every function could be made strict. The others are left as they were, and reported.
bool make_strict(std::vector<ToolSpec>& specs) {
  bool all = true;
  for (ToolSpec& spec : specs) {
    if (spec.kind != ToolKind::function) continue;
    try {
      spec.parameters = schema::strict_schema(catalog::self_contained(spec.parameters, spec));
      spec.strict = true;
    } catch (const std::invalid_argument& obstacle) {
      std::cerr << "toolcell: tool `" << catalog::name_in_scripts(spec) << "` cannot be strict: " << obstacle.what()
                << '\n';
      spec.strict = all = false;
    }
  }
  return all;
}

std::string listing(const std::vector<ToolSpec>& specs) {
  std::size_t width = 0;
  for (const ToolSpec& spec : specs)
    width = std::clamp(catalog::name_in_scripts(spec).size(), width, widest_name_column);
  std::string lines;
  for (const ToolSpec& spec : specs) {
    std::string line = catalog::name_in_scripts(spec);
    const std::string_view first_line =
        std::string_view(spec.description).substr(0, spec.description.find_first_of("\r\n"));
    if (!first_line.empty()) line.resize(std::max(line.size(), width) + 2, ' ');
    lines += concat(line, printable(abridged(first_line, summary_bytes)), '\n');
  }
  return lines;
}

std::string converted(const Declarations& declared, const std::string& format_name) {
  const auto format = static_cast<ToolFormat>(settings::read_choice(format_name, settings::format_names()));
  Json list = write_tool_list(declared.specs, format);
  for (const Json& entry : declared.other_entries) {
    // A server that has answered is there as its tools.
    const auto stands_for_entry = [&](const McpListing& listing) {
      return listing.error.empty() && entry.value("server_label", Json()) == listing.server;
    };
    if (std::ranges::any_of(declared.mcp_listings, stands_for_entry)) continue;
    // Anthropic's built-in tools have a name, and those of the Responses API do not.
    if (format == (entry.contains("name") ? ToolFormat::anthropic : ToolFormat::responses)) {
      list.push_back(entry);
    } else {
      print_warning(concat(format_name, " has no form for the entry of type ", entry.value("type", Json()).dump()));
    }
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

int tools(const SharedFlags& shared, const ToolsFlags& flags) {
  // Registering the tools is what checks them.
  Host host({.spares = 0});
  Declarations declared = add_declared_tools(host, shared);
  if (!flags.with_builtin) std::ranges::for_each(std::exchange(declared.collisions, {}), print_warning);
  SessionOptions options = session_options(shared, declared, Approvals::deny);
  warn_of_unmatched_rules(options.policy, shared, declared);
  const bool declares_nothing = shared.tool_files.empty() && shared.mcp_configs.empty();
  copy_script_names(declared.specs, host);
  const bool has_builtin = flags.with_builtin || declares_nothing;
  if (!has_builtin)
    options = {
        .cells = options.cells, .tool_search = options.tool_search, .max_prompt_bytes = options.max_prompt_bytes};
  const Session session = host.open_session(std::move(options));
  if (has_builtin) declared.specs = session.tools();

  if (flags.search) declared = {.specs = matching(declared.specs, *flags.search)};
  const bool succeeded = !flags.strict || make_strict(declared.specs);
  if (flags.format == "ts") {
    std::cout << declaration_file(declared.specs, {.lenient = shared.session.options.cells.lenient});
  } else if (flags.format == "cost") {
    std::cout << cost_report(session, 20);
  } else if (!flags.format.empty() || flags.strict) {
    std::cout << converted(declared, flags.format.empty() ? "responses" : flags.format);
  } else {
    std::cout << listing(declared.specs) << std::flush;
    // On standard error, since a program may be parsing the listing.
    if (!flags.search) std::cerr << '\n' << cost_report(session, 3);
  }
  if (!std::cout.flush()) throw std::runtime_error("cannot write the output");
  return succeeded ? exit_completed : exit_script_failed;
}

}  // namespace toolcell::cli
