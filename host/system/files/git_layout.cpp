#include "files/git_layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/text.hpp"

namespace toolcell::files {
namespace {

namespace fs = std::filesystem;

// Commands can make these files and folders, so the work that they cause has bounds.
constexpr std::size_t max_settings_bytes = 64U << 10U;
constexpr std::size_t max_control_paths = 64;
constexpr std::size_t max_repositories = 64;
constexpr std::size_t max_names_searched = 1000;

/// The path that a one-line file holds after `prefix`, starting from the file's folder. Empty if it holds none.
fs::path path_in_file(const fs::path& file, std::string_view prefix = "") {
  constexpr std::size_t max_bytes = 8192;
  const std::string text = start_of_file(file, max_bytes);
  if (text.empty() || !text.starts_with(prefix)) return {};
  return file.parent_path() / trimmed_end(std::string_view(text).substr(prefix.size()));
}

/// A setting's value without its quotes, escapes and comment.
std::string plain_value(std::string_view text) {
  std::string value;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size() && (quoted || (text[at] != '#' && text[at] != ';')); ++at) {
    if (text[at] == '"') {
      quoted = !quoted;
    } else {
      if (text[at] == '\\' && at + 1 < text.size()) ++at;
      value += text[at];
    }
  }
  return std::string(trimmed(value));
}

/// The paths that a file of git's settings gives for `key`, in the sections whose names start with `section`.
Paths paths_in_settings(const fs::path& file, std::string_view section, std::string_view key, const fs::path& base) {
  Paths paths;
  std::istringstream lines(start_of_file(file, max_settings_bytes));
  bool in_section = false;
  for (std::string text; std::getline(lines, text) && paths.size() < max_control_paths;) {
    std::string_view line = trimmed(without_bom(text));
    if (line.starts_with('[')) {
      in_section = lower_case(std::string(line.substr(1))).starts_with(section);
      line.remove_prefix(line.find(']') + 1);
    }
    const auto equals = line.find('=');
    if (!in_section || equals == std::string_view::npos) continue;
    if (lower_case(std::string(trimmed(line.substr(0, equals)))) != key) continue;
    const std::string value = plain_value(line.substr(equals + 1));
    const char* home = std::getenv("HOME");
    if (!value.empty())
      paths.push_back(value.starts_with("~/") && home ? fs::path(home + value.substr(1)) : base / value);
  }
  return paths;
}

/// The repository's own folder and, for a linked worktree, that of the main repository.
Paths git_folders(const fs::path& dot_git) {
  const fs::path named = path_in_file(dot_git, "gitdir: ");
  Paths folders{named.empty() ? dot_git : named};
  if (fs::path common = path_in_file(folders.front() / "commondir"); !common.empty()) folders.push_back(common);
  return folders;
}

void append(Paths& paths, const Paths& more) { paths.insert(paths.end(), more.begin(), more.end()); }

}  // namespace

Paths git_control_paths(const fs::path& dot_git) {
  if (!id_of(dot_git)) return {};
  Paths paths = git_folders(dot_git);
  Paths settings{paths.back() / "config", paths.front() / "config.worktree"};
  Paths hook_folders{paths.back() / "hooks"};
  for (std::size_t next = 0; next < settings.size() && next < max_control_paths; ++next) {
    const fs::path file = settings[next];
    append(settings, paths_in_settings(file, "include", "path", file.parent_path()));
    append(hook_folders, paths_in_settings(file, "core", "hookspath", dot_git.parent_path()));
  }
  append(paths, settings);
  append(paths, hook_folders);
  // A hook is often a link to a script among the project's files.
  for (const std::string& name : names_in(hook_folders.front(), max_control_paths)) {
    if (!name.ends_with(".sample")) paths.push_back(hook_folders.front() / name);
  }
  paths.resize(std::min(paths.size(), max_control_paths));
  return paths;
}

Paths related_repositories(const fs::path& project) {
  Paths found;
  const auto add = [&](const fs::path& folder) {
    const fs::path dot_git = (folder / ".git").lexically_normal();
    const bool is_new = found.size() < max_repositories && std::ranges::count(found, dot_git) == 0 && id_of(dot_git);
    if (is_new) found.push_back(dot_git);
    return is_new;
  };

  for (fs::path above = project; above.has_relative_path();) add(above = above.parent_path());
  for (Paths unread{project}; !unread.empty();) {
    const fs::path folder = unread.back();
    unread.pop_back();
    for (const fs::path& submodule : paths_in_settings(folder / ".gitmodules", "submodule", "path", folder)) {
      if (add(submodule)) unread.push_back(submodule);
    }
  }
  const fs::path worktrees = git_folders(project / ".git").back() / "worktrees";
  for (const std::string& name : names_in(worktrees, max_repositories)) {
    if (const fs::path dot_git = path_in_file(worktrees / name / "gitdir"); !dot_git.empty())
      add(dot_git.parent_path());
  }
  for (const std::string& name : names_in(project, max_names_searched)) add(project / name);
  return found;
}

}  // namespace toolcell::files
