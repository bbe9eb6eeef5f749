#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <toolcell/session.hpp>

#include "flags/option.hpp"

namespace toolcell::settings {

/// The built-in tools that come together with SessionOptions::workspace.
std::vector<std::string> workspace_tool_names();
/// Those, and the image, plan and question tools.
std::vector<std::string> builtin_tool_names();

/// What flags and `toolcell.open` say of a session.
struct SessionSettings {
  /// Its `workspace` is kept even without built-in tools, and its sandbox's roots start from the current folder.
  SessionOptions options{.workspace = "."};
  /// Unset leaves the choice to the command.
  std::optional<Approvals> approvals{};
  std::vector<std::string> builtin_tools = builtin_tool_names();

  bool has_builtin(std::string_view name) const;
};

/// The options of a session, but for those in cell_options(). A new row here is a flag of every command, and a field
/// of `toolcell.open`.
OptionTable session_option_table(SessionSettings& settings);

/// The formats' names, in the order of ToolFormat.
std::vector<std::string_view> format_names();

/// Adds the rules of `more` to `policy`, and keeps the stricter of the two defaults.
void join_policy(Policy& policy, const Policy& more);

/// A warning for each rule whose `tool` matches none of `tool_names`, which are as scripts spell them.
std::vector<std::string> unmatched_rules(const Policy& policy, const std::vector<std::string>& tool_names);

/// The sandbox with absolute roots. Throws std::invalid_argument for a root that is missing.
SandboxOptions sandbox_options(const SessionSettings& settings);

/// What Host::open_session takes. It has all the workspace tools if the settings have any, and leaves the question tool
/// to the commands that can ask. Throws std::invalid_argument for a missing root or workspace.
SessionOptions session_options(const SessionSettings& settings, Approvals default_approvals);

}  // namespace toolcell::settings
