#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <toolcell/json.hpp>
#include <toolcell/policy.hpp>
#include <toolcell/trusted_files.hpp>

#include "base/concat.hpp"
#include "base/file.hpp"
#include "policy/shell_script.hpp"

namespace toolcell {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{1} << 20;

[[noreturn]] void refuse(const auto&... pieces) { throw std::invalid_argument(concat(pieces...)); }

/// Runs `read`, and puts `place` before any complaint.
void within(std::string_view place, const auto& read) {
  try {
    read();
  } catch (const std::invalid_argument& error) {
    refuse(place, ": ", error.what());
  }
}

std::string describe(const Json& value) {
  return value.is_structured() ? concat("an ", value.type_name()) : value.dump();
}

Decision read_decision(const Json& value) {
  if (value == "allow") return Decision::allow;
  if (value == "ask") return Decision::ask;
  if (value == "deny") return Decision::deny;
  refuse(R"(expected "allow", "ask" or "deny", got )", describe(value));
}

std::string read_text(const Json& value) {
  if (!value.is_string() || value.get_ref<const std::string&>().empty())
    refuse("expected a string that is not empty, got ", describe(value));
  return value.get<std::string>();
}

/// A stray space, or an unusual one pasted from a web page, would make a rule that never matches.
std::string read_name(const Json& value) {
  std::string name = read_text(value);
  if (name.starts_with(' ') || name.ends_with(' ')) refuse(value.dump(), " starts or ends with a space");
  for (const std::string_view unusual : {"\u00A0", "\u200B", "\u202F", "\u3000", "\uFEFF", "\r"}) {
    if (name.find(unusual) != std::string::npos)
      refuse(value.dump(-1, ' ', /*ensure_ascii=*/true), " has an invisible character or unusual space");
  }
  return name;
}

std::vector<std::string> read_command(const Json& value) {
  std::vector<std::string> words;
  if (value.is_array() && !value.empty()) {
    for (const Json& word : value) words.push_back(read_name(word));
    if (words.front().find(' ') != std::string::npos)
      refuse("a list holds one command, a word to each string; write a rule for each command");
    return words;
  }
  if (!value.is_string()) refuse("expected a string or a list of words, got ", describe(value));
  const auto script = policy::split_script(read_name(value));
  if (script.clarity != policy::Clarity::plain || script.commands.size() != 1 ||
      !std::ranges::all_of(script.commands.front(), &policy::Word::literal))
    refuse("expected the first words of one command, without wildcards or operators, got ", value.dump());
  for (const auto& word : script.commands.front()) words.push_back(word.text);
  return words;
}

void read_field(PolicyRule& rule, std::string_view key, const Json& value) {
  if (key == "decision") {
    rule.decision = read_decision(value);
  } else if (key == "tool") {
    rule.tool = read_name(value);
    if (rule.tool.starts_with("tools.")) refuse(R"(write the name without "tools.")");
  } else if (key == "command") {
    rule.command = read_command(value);
  } else if (key == "path") {
    rule.path = read_name(value);
    if (rule.path.starts_with("~/") || rule.path.starts_with("../") || rule.path.find('\\') != std::string::npos)
      refuse("expected a path within the workspace or an absolute one, with / between names, got ", value.dump());
  } else if (key == "reason") {
    rule.reason = read_text(value);
  } else if (key == "outside_sandbox") {
    if (!value.is_boolean()) refuse("expected true or false, got ", describe(value));
    rule.outside_sandbox = value.get<bool>();
  } else {
    refuse("unknown field; a rule has decision, tool, command, path, reason and outside_sandbox");
  }
}

PolicyRule read_rule(const Json& fields) {
  if (!fields.is_object()) refuse("expected an object, got ", describe(fields));
  PolicyRule rule;
  for (const auto& field : fields.items())
    within(concat('"', field.key(), '"'), [&] { read_field(rule, field.key(), field.value()); });
  if (!fields.contains("decision")) refuse(R"("decision" is missing)");
  if (rule.tool.empty() && rule.command.empty() && rule.path.empty()) refuse(R"(needs a "tool", "command" or "path")");
  if (!rule.command.empty() && !rule.path.empty()) refuse(R"("command" and "path" need a rule each)");
  if (rule.outside_sandbox && rule.decision != Decision::allow) refuse(R"("outside_sandbox" is for allow rules)");
  return rule;
}

}  // namespace

Policy read_policy(const Json& fields) {
  if (!fields.is_object()) refuse(R"(expected an object with "default" and "rules", got )", describe(fields));
  Policy policy;
  for (const auto& field : fields.items()) {
    if (field.key() == "default") {
      within(R"("default")", [&] { policy.by_default = read_decision(field.value()); });
    } else if (field.key() == "rules") {
      if (!field.value().is_array()) refuse(R"("rules": expected an array, got )", describe(field.value()));
      for (const Json& rule : field.value())
        within(concat("rule ", policy.rules.size() + 1), [&] { policy.rules.push_back(read_rule(rule)); });
    } else {
      refuse('"', field.key(), R"(": unknown field; a policy has "default" and "rules")");
    }
  }
  return policy;
}

Policy read_policy_file(const std::filesystem::path& path) {
  trust_file(path);
  const std::string text = read_file(path, max_file_bytes);
  Policy policy;
  within(path.native(), [&] { policy = read_policy(parse_json(text, hand_written)); });
  return policy;
}

}  // namespace toolcell
