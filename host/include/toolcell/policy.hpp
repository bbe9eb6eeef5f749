#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell {

/// From the mildest to the strictest.
enum class Decision { allow, ask, deny };

/// Applies to calls of `tool`, or to those of their commands or files that it names.
struct PolicyRule {
  Decision decision = Decision::deny;
  /// A name as scripts spell it, in which `*` stands for anything. Empty for every tool.
  std::string tool{};
  /// The leading words of a command, one to a string: `{"git", "push"}`.
  std::vector<std::string> command{};
  /// A file or folder that a patch touches. `*` and `?` stay within a name, and `**` stands for any folders. A lone
  /// name matches at any depth; other patterns start at the workspace, or at `/` if they are absolute.
  std::string path{};
  /// Shown to the model that is refused, or the person who is asked.
  std::string reason{};
  /// For an allow rule: what it matches may also leave the sandbox unasked, when a call requests that.
  bool outside_sandbox = false;

  friend bool operator==(const PolicyRule&, const PolicyRule&) = default;
};

/// Each command and file of a call is judged by the first of these that matches it: rules that name a command or
/// path, rules that name the tool exactly, rules with a pattern for it, and the default. Among equals the strictest
/// wins, so the order of `rules` does not matter. The call gets the strictest decision of its parts.
///
/// A tool with `require_approval` asks unless a rule decides, and leaving the sandbox asks unless a rule with
/// `outside_sandbox` covers every part of the call.
struct Policy {
  std::vector<PolicyRule> rules{};
  Decision by_default = Decision::allow;

  friend bool operator==(const Policy&, const Policy&) = default;
};

/// Reads what a policy file holds. Throws std::invalid_argument, naming the rule and field, for anything that is not
/// understood.
Policy read_policy(const Json& fields);

/// Reads a JSON file of at most 1 MiB, which may have comments and trailing commas. Throws std::system_error if it
/// cannot be read, and std::invalid_argument, naming the file, rule and field, for anything that is not understood.
Policy read_policy_file(const std::filesystem::path& path);

}  // namespace toolcell
