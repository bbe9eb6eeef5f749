#include "mcp/config/tool_rules.hpp"

#include <set>

#include <toolcell/catalog.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/nearest_names.hpp"
#include "base/text.hpp"
#include "mcp/config/spellings.hpp"

namespace toolcell::mcp::config {
namespace {

using Filters = std::vector<McpToolFilter>;

const Json& hint_of(const ToolSpec& spec, std::string_view name) {
  return field(field(spec.other_fields, "annotations"), name);
}

bool fits_any(const Filters& filters, const ToolSpec& spec) {
  return std::ranges::any_of(filters, [&](const McpToolFilter& filter) { return filter(spec); });
}

/// What Codex's modes mean. A mode that we do not know asks.
bool mode_asks(std::string_view mode, const ToolSpec& spec) {
  const bool only_reads = hint_of(spec, "readOnlyHint") == true;
  if (mode == "writes") return !only_reads;
  if (mode != "auto") return mode != "approve";
  const Json& destroys = hint_of(spec, "destructiveHint");
  return destroys == true || (!only_reads && (destroys != false || hint_of(spec, "openWorldHint") != false));
}

/// Codex's `tools` has an object for each tool, where others have a filter.
bool is_table_of_tools(const Json& tools) {
  return tools.is_object() && !tools.contains("read_only") && !field(tools, "tool_names").is_array();
}

class ToolRules {
 public:
  ToolRules(Entry& entry, Warnings& warnings) : entry_(entry), warnings_(warnings) {}

  void take_into(McpServer& server, const char* default_approval) {
    const Json approval = entry_.take("require_approval");
    read_approval(approval.is_null() ? Json(default_approval) : approval);
    // A file that serves several clients may have a filter in each one's spelling, and they all hold.
    Json table;
    for (const std::string& name : words_in(spelling::allowed_tools)) {
      Json given = entry_.take(name);
      if (name == "tools" && is_table_of_tools(given)) {
        table = std::move(given);
      } else if (const McpToolFilter allowed = read_filter(std::move(given), entry_, name)) {
        excluded_.emplace_back(std::not_fn(allowed));
      }
    }
    for (const std::string& name : words_in(spelling::disabled_tools)) {
      if (McpToolFilter filter = read_filter(entry_.take(name), entry_, name)) excluded_.push_back(std::move(filter));
    }
    read_approval_modes(entry_.take_text("default_tools_approval_mode"), table);
    if (entry_.take("trust") == false && asking_.empty())
      warnings_.emplace_back(R"("trust" is ignored: to have each call confirmed, use "require_approval": "always")");

    if (!excluded_.empty()) server.allowed_tools = std::not_fn(std::bind_front(fits_any, excluded_));
    if (!asking_.empty()) server.require_approval = std::bind_front(fits_any, asking_);
    named_.erase("*");
    server.expected_tools.assign(named_.begin(), named_.end());
  }

 private:
  /// A list of names, or `{tool_names?, read_only?}`. A tool must fit all that is given.
  McpToolFilter read_filter(Json given, const Entry& parent, std::string_view name) {
    if (given.is_null()) return {};
    Entry filter(given.is_array() ? Json{{"tool_names", std::move(given)}} : std::move(given),
                 concat(parent.label(), ": \"", name, '"'));
    const bool has_names = filter.has("tool_names");
    const std::vector<std::string> names = take_words(filter, "tool_names");
    const std::optional<bool> read_only = filter.take_flag("read_only");
    if (const Json rest = filter.take_rest(); !rest.is_null()) filter.fail(rest.begin().key(), "is not a field");
    named_.insert(names.begin(), names.end());
    return [has_names, listed = std::set(names.begin(), names.end()), read_only](const ToolSpec& spec) {
      const bool only_reads = hint_of(spec, "readOnlyHint") == true;
      return (!has_names || listed.contains(spec.name) || listed.contains("*")) &&
             read_only.value_or(only_reads) == only_reads;
    };
  }

  /// Where the filters leave any doubt, a tool asks.
  void read_approval(Json given) {
    if (given == "never" || given == false) return;
    if (given == "always" || given == true) given = Json::object();
    if (!given.is_object()) entry_.fail("require_approval", R"(must be "always", "never" or an object of those two)");
    Entry filters(std::move(given), entry_.label() + R"(: "require_approval")");
    const McpToolFilter always = read_filter(filters.take("always"), filters, "always");
    const McpToolFilter never = read_filter(filters.take("never"), filters, "never");
    if (const Json rest = filters.take_rest(); !rest.is_null()) filters.fail(rest.begin().key(), "is not a field");
    asking_.emplace_back(
        [always, never](const ToolSpec& spec) { return !never || !never(spec) || (always && always(spec)); });
  }

  void read_approval_modes(const std::string& default_mode, const Json& table) {
    std::map<std::string, std::string> modes;
    std::map<std::string, bool> enabled;
    for (const auto& [name, given] : members_of(table)) {
      Entry tool(given.is_boolean() ? Json{{"enabled", given}} : given,
                 concat(entry_.label(), ": the tool \"", name, '"'));
      named_.insert(name);
      if (tool.has("approval_mode")) modes[name] = tool.take_text("approval_mode");
      if (const std::optional<bool> flag = tool.take_flag("enabled")) enabled[name] = *flag;
      take_other_fields(tool, warnings_);
    }
    // `*` stands for the tools that the table does not name.
    if (!enabled.empty()) {
      enabled.emplace("*", true);
      excluded_.emplace_back(
          [enabled](const ToolSpec& spec) { return !enabled.at(enabled.contains(spec.name) ? spec.name : "*"); });
    }
    if (modes.empty() && default_mode.empty()) return;
    modes.emplace("*", default_mode.empty() ? "approve" : default_mode);
    asking_.emplace_back([modes](const ToolSpec& spec) {
      return mode_asks(modes.at(modes.contains(spec.name) ? spec.name : "*"), spec);
    });
  }

  Entry& entry_;
  Warnings& warnings_;
  /// A tool that fits any of these is not offered.
  Filters excluded_;
  /// A tool that fits any of these needs approval.
  Filters asking_;
  std::set<std::string> named_;
};

}  // namespace

void take_tool_rules(Entry& entry, McpServer& server, const char* default_approval, Warnings& warnings) {
  ToolRules(entry, warnings).take_into(server, default_approval);
  server.defer_loading = entry.take_flag("defer_loading").value_or(false);
  // `allowed_callers` has the same syntax as in a function's declaration, so that reader parses it.
  Json function = {{"name", "server"}, {"allowed_callers", entry.take("allowed_callers")}};
  server.callers = read_tool_list(std::move(function)).tools.front().spec.callers;
}

Warnings missing_tools(std::string_view owner, const std::vector<std::string>& expected,
                       const std::set<std::string>& names) {
  Warnings warnings;
  for (const std::string& name : expected) {
    if (names.contains(name)) continue;
    const std::vector<std::string> nearest = nearest_names(name, {names.begin(), names.end()});
    std::string hint = nearest.empty() ? "" : concat("; did you mean \"", nearest.front(), "\"?");
    if (name.find('*') != std::string::npos) hint = "; a filter takes whole names, and a policy takes patterns";
    warnings.push_back(concat(owner, " has no tool \"", name, "\", which a filter names", hint));
  }
  return warnings;
}

}  // namespace toolcell::mcp::config
