#include "policy/judge.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

#include <toolcell/tool.hpp>

#include "base/concat.hpp"
#include "base/text.hpp"
#include "policy/command_match.hpp"
#include "policy/glob.hpp"
#include "policy/shell_script.hpp"

namespace toolcell::policy {
namespace {

/// What the policy says of one command or file, or of the tool.
struct Ruling {
  Verdict verdict{};
  bool by_rule = false;
  bool outside_sandbox = false;

  /// Takes in one more rule of the same rank.
  void add(const PolicyRule& rule, std::string_view subject) {
    outside_sandbox = outside_sandbox || (rule.decision == Decision::allow && rule.outside_sandbox);
    if (std::exchange(by_rule, true) && rule.decision <= verdict.decision) return;
    verdict = {.decision = rule.decision};
    if (rule.decision == Decision::allow) return;
    verdict.reason = concat("the policy ", rule.decision == Decision::ask ? "asks about " : "denies ", subject,
                            rule.reason.empty() ? "" : ": ", rule.reason);
  }
};

std::string in_backticks(std::string_view text) { return concat('`', abridged(text, 200), '`'); }

std::vector<std::string> texts_of(const Command& command) {
  std::vector<std::string> texts;
  std::ranges::transform(command, std::back_inserter(texts), &Word::text);
  return texts;
}

/// Applies the rules for one tool to the parts of a call, and keeps the strictest verdict.
class Judge {
 public:
  Judge(const Policy& policy, std::string_view tool, bool require_approval) : tool_(tool) {
    Ruling by_name;
    for (const PolicyRule& rule : policy.rules) {
      if (!rule.tool.empty() && !tool_matches(rule.tool, tool)) continue;
      if (!rule.command.empty()) command_rules_.push_back(&rule);
      if (!rule.path.empty()) path_rules_.push_back(&rule);
      if (!rule.command.empty() || !rule.path.empty()) continue;
      const bool is_pattern = rule.tool.empty() || rule.tool.find('*') != std::string::npos;
      (is_pattern ? for_tool_ : by_name).add(rule, concat("the tool ", tool));
    }
    if (by_name.by_rule) for_tool_ = std::move(by_name);
    if (for_tool_.by_rule) return;
    for_tool_.verdict.decision = policy.by_default;
    if (require_approval && policy.by_default == Decision::allow)
      for_tool_.verdict = {.decision = Decision::ask, .reason = concat("the tool ", tool, " requires approval")};
  }

  Verdict on_call(const Intent& intent) && {
    for (const std::string& script : intent.commands) on_script(script);
    for (const auto& path : intent.paths) on_path(path.lexically_normal(), intent.paths_ignore_case);
    if (intent.commands.empty() && intent.paths.empty()) add_part({}, concat("the tool ", tool_));
    if (intent.leaves_sandbox && !may_leave_sandbox_)
      raise({.decision = Decision::ask, .reason = "the call asks to run outside the sandbox"});
    return std::move(verdict_);
  }

 private:
  void raise(Verdict verdict) {
    if (verdict.decision > verdict_.decision) verdict_ = std::move(verdict);
  }

  /// Counts one part of the call. If no rule named it, what holds for the tool holds for it.
  void add_part(Ruling ruling, std::string_view subject) {
    ruling.outside_sandbox = ruling.outside_sandbox || for_tool_.outside_sandbox;
    if (!ruling.by_rule) ruling.verdict = for_tool_.verdict;
    if (ruling.verdict.reason.empty()) ruling.verdict.reason = concat("no rule of the policy allows ", subject);
    may_leave_sandbox_ = may_leave_sandbox_ && ruling.outside_sandbox;
    raise(std::move(ruling.verdict));
  }

  void on_script(std::string_view text) {
    const ShellScript script = split_script(text);
    const bool is_plain = script.clarity == Clarity::plain;
    if (is_plain) {
      for (const Command& command : script.commands) on_plain_command(command);
    }
    if (!is_plain || script.commands.empty())
      add_part({}, concat(in_backticks(text), ", which is more than plain commands joined by &&, ||, | or ;"));

    const bool is_indirect = !is_plain || std::ranges::any_of(script.commands, launches_another);
    const auto words = is_indirect ? loose_words(text) : std::vector<std::string>();
    for (const PolicyRule* rule : command_rules_) {
      if (rule->decision != Decision::allow) restrict_script(*rule, script, words);
    }
  }

  void on_plain_command(const Command& command) {
    Ruling ruling;
    for (const PolicyRule* rule : command_rules_) {
      const bool matches = rule->decision == Decision::allow ? starts_with(command, rule->command)
                                                             : resembles(command, rule->command) == Match::yes;
      if (matches) ruling.add(*rule, in_backticks(join(rule->command, " ")));
    }
    add_part(std::move(ruling), in_backticks(join(texts_of(command), " ")));
  }

  /// Looks for the command of an ask or deny rule wherever the script could hide it.
  void restrict_script(const PolicyRule& rule, const ShellScript& script, const std::vector<std::string>& words) {
    Match match = script.clarity == Clarity::opaque ? Match::perhaps : Match::no;
    for (const Command& command : script.commands) match = std::max(match, resembles(command, rule.command));
    const std::string subject = in_backticks(join(rule.command, " "));
    if (match == Match::yes || mentions(words, rule.command)) {
      Ruling ruling;
      ruling.add(rule, match == Match::yes ? subject : concat(subject, ", which the command may run"));
      raise(std::move(ruling.verdict));
    } else if (match == Match::perhaps) {
      raise({.decision = Decision::ask,
             .reason = concat("the policy restricts ", subject, ", and the command does not spell out what it runs")});
    }
  }

  void on_path(const std::filesystem::path& path, bool ignores_case) {
    const std::string subject = concat("changing ", in_backticks(path.native()));
    Ruling ruling;
    for (const PolicyRule* rule : path_rules_) {
      // Whoever allows `*.md` means the workspace's; whoever denies `.env` means any.
      if (rule->decision == Decision::allow && is_outside(path) && !rule->path.starts_with('/')) continue;
      const bool in_any_case = ignores_case && rule->decision != Decision::allow;
      if (in_any_case ? path_matches(lower_case(rule->path), lower_case(path)) : path_matches(rule->path, path))
        ruling.add(*rule, subject);
    }
    add_part(std::move(ruling), subject);
  }

  std::string_view tool_;
  std::vector<const PolicyRule*> command_rules_;
  std::vector<const PolicyRule*> path_rules_;
  Ruling for_tool_;
  Verdict verdict_;
  bool may_leave_sandbox_ = true;
};

/// The commands that no rule lets out of the sandbox yet, or none if a rule could not cover them.
std::vector<Command> unapproved_commands(const Policy& policy, std::string_view tool, const Intent& intent) {
  std::vector<Command> unapproved;
  for (const std::string& text : intent.commands) {
    ShellScript script = split_script(text);
    if (script.clarity != Clarity::plain) return {};
    std::ranges::move(script.commands, std::back_inserter(unapproved));
  }
  for (const PolicyRule& rule : policy.rules) {
    if (rule.decision != Decision::allow || !rule.outside_sandbox || rule.command.empty()) continue;
    if (rule.tool.empty() || tool_matches(rule.tool, tool))
      std::erase_if(unapproved, [&](const Command& command) { return starts_with(command, rule.command); });
  }
  return unapproved;
}

}  // namespace

Policy in_workspace(const Policy& policy, const std::filesystem::path& workspace) {
  std::error_code missing;
  const auto real = std::filesystem::canonical(workspace, missing);
  if (missing) return policy;
  const std::set spellings{real, std::filesystem::absolute(workspace).lexically_normal()};
  Policy extended = policy;
  for (const PolicyRule& rule : policy.rules) {
    if (!rule.path.starts_with('/')) continue;
    for (const auto& folder : spellings) {
      for (std::string& pattern : patterns_within(rule.path, folder))
        extended.rules.emplace_back(rule).path = std::move(pattern);
    }
  }
  return extended;
}

Verdict judge(const Policy& policy, std::string_view tool, bool require_approval, const Intent& intent) {
  return Judge(policy, tool, require_approval).on_call(intent);
}

std::optional<PolicyRule> rule_to_offer(const Policy& policy, std::string_view tool, const Intent& intent) {
  if (!intent.leaves_sandbox) return std::nullopt;
  const auto commands = unapproved_commands(policy, tool, intent);
  if (commands.empty()) return std::nullopt;

  // An ask rule for a command would outrank the new rule, and ask all the same.
  Policy restrictions;
  std::ranges::copy_if(policy.rules, std::back_inserter(restrictions.rules),
                       [](const PolicyRule& rule) { return !rule.command.empty(); });
  if (judge(restrictions, tool, false, {.commands = intent.commands}).decision != Decision::allow) return std::nullopt;

  auto prefix = intent.prefix_rule;
  const auto is_covered = [&](const Command& command) { return starts_with(command, prefix); };
  if (is_open_ended(prefix) || !std::ranges::all_of(commands, is_covered)) prefix = texts_of(commands.front());
  if (is_open_ended(prefix) || !is_covered(commands.front())) return std::nullopt;
  return PolicyRule{
      .decision = Decision::allow, .tool = std::string(tool), .command = std::move(prefix), .outside_sandbox = true};
}

}  // namespace toolcell::policy
