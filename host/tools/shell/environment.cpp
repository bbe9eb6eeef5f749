#include "shell/environment.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/concat.hpp"
#include "base/credential_names.hpp"
#include "process/plan.hpp"

namespace toolcell::shell {
namespace {

namespace fs = std::filesystem;
using process::split;

bool contains(const auto& range, const auto& item) { return std::ranges::find(range, item) != range.end(); }

bool matches_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const auto& pattern) { return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0; });
}

}  // namespace

fs::path default_shell(const ShellOptions& options, const Variables& harness) {
  if (!options.program.empty()) return options.program;
  constexpr std::array<std::string_view, 6> posix_shells{"bash", "zsh", "sh", "dash", "ash", "ksh"};
  const std::array<fs::path, 3> candidates{process::value_of(harness, "SHELL"), "/bin/bash", "/usr/bin/bash"};
  for (const auto& shell : candidates) {
    if (shell.is_absolute() && contains(posix_shells, shell.filename().native()) &&
        ::access(shell.c_str(), X_OK) == 0) {
      return shell;
    }
  }
  return "/bin/sh";
}

Variables command_variables(Variables source, const EnvironmentOptions& options) {
  std::erase_if(source, [&](const auto& variable) {
    const std::string& name = variable.first;
    if (matches_any(name, options.pass)) return false;
    return looks_like_credential(name) || (options.allow && !matches_any(name, *options.allow));
  });
  // Each shell works these out for itself.
  for (const char* name : {"PWD", "OLDPWD", "SHLVL", "_"}) source.erase(name);

  // Nobody is there to see colours or to page.
  Variables variables = options.set;
  variables.insert({{"NO_COLOR", "1"}, {"TERM", "dumb"}, {"COLORTERM", ""}});
  for (const char* name : {"PAGER", "GIT_PAGER", "GH_PAGER"}) variables.emplace(name, "cat");
  for (const char* name : {"LANG", "LC_CTYPE", "LC_ALL"}) variables.emplace(name, "C.UTF-8");
  variables.merge(source);
  return variables;
}

std::string merge_paths(std::string_view harness, std::string_view login) {
  const auto kept = split(login, ':');
  std::vector<std::string> merged;
  std::vector<std::string> behind;
  bool past_a_kept_one = false;
  for (auto& entry : split(harness, ':')) {
    if (contains(kept, entry)) {
      past_a_kept_one = true;
    } else {
      (past_a_kept_one ? behind : merged).push_back(std::move(entry));
    }
  }
  merged.insert(merged.end(), kept.begin(), kept.end());
  merged.insert(merged.end(), behind.begin(), behind.end());
  return join(merged, ":");
}

std::optional<Variables> parse_printed_variables(std::string_view printed) {
  const std::string marker = concat(process::print_variables_flag, '\0');
  const auto start = printed.find(marker);
  if (start == std::string_view::npos) return std::nullopt;
  const auto entries = printed.substr(0, printed.rfind('\0')).substr(start);
  Variables variables;
  for (const auto& entry : split(entries, '\0')) process::add_variable(variables, entry);
  return variables;
}

}  // namespace toolcell::shell
