#include "settings/session_settings.hpp"

#include <algorithm>
#include <stdexcept>

#include <toolcell/image.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/nearest_names.hpp"
#include "base/script_name.hpp"
#include "policy/glob.hpp"

namespace toolcell::settings {
namespace {

using Path = std::filesystem::path;

OptionValue builtin_tools_value(std::vector<std::string>& target) {
  const auto set = [&target](const Json& value) {
    const std::vector<std::string> all = builtin_tool_names();
    if (value.is_array()) {
      for (const Json& name : value) read_choice(name, {all.begin(), all.end()});
      target = read_strings(value);
    } else {
      target = read_bool(value) ? all : std::vector<std::string>();
    }
  };
  return {OptionValue::Kind::toggle, set};
}

OptionValue budget_value(std::optional<std::size_t>& target) {
  const auto set = [&target](const Json& value) {
    target = value == "none" ? std::nullopt : std::optional(read_count(value));
  };
  return {OptionValue::Kind::text, set, "N|none"};
}

OptionValue token_cap_value(std::size_t& target) {
  return {OptionValue::Kind::text, [&target](const Json& value) { target = read_count(value); }, "N"};
}

OptionValue variables_value(std::map<std::string, std::string>& target) {
  return {.set = [&target](const Json& value) {
    if (!value.is_object()) throw std::invalid_argument("it must be an object of strings");
    for (const auto& [name, setting] : members_of(value)) target[name] = read_string(setting);
  }};
}

OptionValue policy_value(Policy& target) {
  return {.set = [&target](const Json& value) { join_policy(target, read_policy(value)); }};
}

void make_absolute(std::vector<Path>& roots, std::string_view kind) {
  for (Path& root : roots) {
    std::error_code error;
    Path real = std::filesystem::canonical(root, error);
    if (error) throw std::invalid_argument(concat("the ", kind, " root ", root.native(), ": ", error.message()));
    root = std::move(real);
  }
}

}  // namespace

std::vector<std::string> workspace_tool_names() { return {"exec_command", "write_stdin", "shell", "apply_patch"}; }

std::vector<std::string> builtin_tool_names() {
  std::vector<std::string> names = workspace_tool_names();
  names.insert(names.end(), {"view_image", "update_plan", "request_user_input"});
  return names;
}

bool SessionSettings::has_builtin(std::string_view name) const { return std::ranges::count(builtin_tools, name) > 0; }

std::vector<std::string_view> format_names() { return {"responses", "chat", "anthropic", "mcp"}; }

OptionTable session_option_table(SessionSettings& settings) {
  using enum Restricts;
  SessionOptions& options = settings.options;
  SandboxOptions& sandbox = options.sandbox;
  Pacing& pacing = options.cells.pacing;
  const OptionValue sandbox_mode =
      choice_of<SandboxMode>(sandbox.mode, {"read-only", "workspace-write", "danger-full-access"});
  return {
      {"workspace", "--workspace", text(options.workspace, "DIR"), yes, "Where commands and patches work"},
      {"builtin_tools", "--no-builtin-tools", builtin_tools_value(settings.builtin_tools), yes,
       "Leave out the command, patch, image, plan and question tools"},
      {"tool_search", "--tool-search", toggle(options.tool_search), no,
       "Offer tool_search even if no tool is deferred"},
      {"metadata", "--metadata", object(options.metadata), no, "An object to put on every event and trace line"},

      // --policy names a file, which is read by the command so that `doctor` can report its faults.
      {"policy", "", policy_value(options.policy), yes},
      {"approvals", "--approvals", choice_of<Approvals>(settings.approvals, {"deny", "ask", "allow"}), yes,
       "The answer when the policy asks about a call (default: ask if there is someone to ask, else deny)"},
      {"check_arguments", "--no-argument-check", toggle(options.check_arguments), no,
       "Do not check a call's arguments against the tool's schema"},
      {"result_check", "--result-check", choice_of<ResultCheck>(options.result_check, {"reject", "note", "off"}), yes,
       "What happens to a result that does not fit its tool's output schema (default: reject)"},
      {"max_output_tokens", "--max-output-tokens", budget_value(options.max_output_tokens), yes,
       "Cut a script's output to this budget"},
      {"max_prompt_bytes", "--max-prompt-bytes", budget_value(options.max_prompt_bytes), yes,
       "Defer the largest namespaces and tools to keep the description of exec within this"},
      {"limits.running_calls", "--running-calls", count(options.cells.limits.running_calls, 1), yes,
       "Calls of one cell that toolcell itself runs at once"},

      {"sandbox", "", sandbox_mode, yes},
      {"sandbox.mode", "--sandbox", sandbox_mode, yes,
       "What commands and patches may change (default: workspace-write)"},
      {"sandbox.backend", "--sandbox-backend",
       choice_of<SandboxBackend>(sandbox.backend, {"auto", "bubblewrap", "landlock"}), yes,
       "How commands are confined (default: auto)"},
      {"sandbox.network", "--network", toggle(sandbox.network), yes, "Let sandboxed commands use the network"},
      {"sandbox.writable_roots", "--writable-root", list_of<Path>(sandbox.writable_roots, "DIR"), yes,
       "Another folder that commands may write in"},
      {"sandbox.readable_roots", "--readable-root", list_of<Path>(sandbox.readable_roots, "DIR"), yes,
       "Let commands read only these folders, the workspace and the system"},
      {"sandbox.read_only_names", "", list_of<std::string>(sandbox.read_only_names, "NAME"), yes},
      {"sandbox.private_tmp", "--private-tmp", toggle(sandbox.private_tmp), yes,
       "Give each session a temporary folder of its own in place of /tmp"},
      {"sandbox.protect_trusted_files", "--no-trusted-file-protection", toggle(sandbox.protect_trusted_files), yes,
       "Let scripts edit the programs of tools and the files that configure toolcell"},
      {"sandbox.bubblewrap", "", text(sandbox.bubblewrap, "FILE")},
      {"environment.allow", "--allow-env", list_of<std::string>(options.environment.allow, "NAME"), yes,
       "Give commands only these variables"},
      {"environment.pass", "--pass-env", list_of<std::string>(options.environment.pass, "NAME"), yes,
       "Give commands this variable even though it looks like a credential"},
      {"environment.set", "", variables_value(options.environment.set)},
      {"shell.program", "", text(options.shell.program, "FILE")},
      {"shell.login", "", toggle(options.shell.login), yes},
      {"patch_backups", "", toggle(options.patch_backups)},

      {"pacing.min_wait_seconds", "", seconds(pacing.min_wait, 0)},
      {"pacing.max_backoff_seconds", "", seconds(pacing.max_backoff, 0)},
      {"pacing.max_yield_seconds", "--max-yield-seconds", seconds(pacing.max_yield_time), yes,
       "The longest that one exec or wait lasts; 55 for toolcell mcp"},
      {"pacing.max_output_tokens", "", token_cap_value(pacing.max_output_tokens), yes},
      {"pacing.hold_yield_for_deadline", "", toggle(pacing.hold_yield_for_deadline)},
  };
}

void join_policy(Policy& policy, const Policy& more) {
  policy.rules.insert(policy.rules.end(), more.rules.begin(), more.rules.end());
  policy.by_default = std::max(policy.by_default, more.by_default);
}

std::vector<std::string> unmatched_rules(const Policy& policy, const std::vector<std::string>& tool_names) {
  std::vector<std::string> warnings;
  for (const PolicyRule& rule : policy.rules) {
    const auto matches = [&](const std::string& name) { return policy::tool_matches(rule.tool, name); };
    if (rule.tool.empty() || std::ranges::any_of(tool_names, matches)) continue;
    const std::vector<std::string> nearest = nearest_names(script_name(rule.tool), tool_names);
    warnings.push_back(concat("the rule for `", rule.tool, "` matches no tool",
                              nearest.empty() ? "" : concat("; did you mean `", nearest.front(), "`?")));
  }
  return warnings;
}

SandboxOptions sandbox_options(const SessionSettings& settings) {
  SandboxOptions sandbox = settings.options.sandbox;
  make_absolute(sandbox.writable_roots, "writable");
  if (sandbox.readable_roots) make_absolute(*sandbox.readable_roots, "readable");
  return sandbox;
}

SessionOptions session_options(const SessionSettings& settings, Approvals default_approvals) {
  SessionOptions options = settings.options;
  options.sandbox = sandbox_options(settings);
  options.approvals = settings.approvals.value_or(default_approvals);
  options.plan_tool = settings.has_builtin("update_plan");
  if (!settings.builtin_tools.empty() && !std::filesystem::is_directory(options.workspace))
    throw std::invalid_argument(concat("the workspace ", options.workspace.native(), " is not a folder"));
  options.shrink_image = shrink_image_url;
  if (settings.has_builtin("view_image")) options.tools.push_back(view_image_tool(options.workspace, options.sandbox));
  const auto is_offered = [&](const std::string& name) { return settings.has_builtin(name); };
  if (std::ranges::none_of(workspace_tool_names(), is_offered)) options.workspace.clear();
  return options;
}

}  // namespace toolcell::settings
