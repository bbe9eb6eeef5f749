#include "files/protection.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "files/git_layout.hpp"
#include "files/letter_case.hpp"
#include "files/state_folder.hpp"

namespace toolcell::files {
namespace {

namespace fs = std::filesystem;

ResolvedPath resolve_or_link(const fs::path& path) {
  try {
    return resolve(path);
  } catch (const std::system_error&) {
    return {.links = {existing_path(path.parent_path()) / path.filename()}};
  }
}

/// For a path that is protected without having been named as read-only, such as `.` on PATH. If it is a project or a
/// folder above one, only its links are protected, since the project must stay writable.
ResolvedPath resolve_unless_above_project(const fs::path& path, const Paths& projects) {
  ResolvedPath place = resolve_or_link(path);
  if (std::ranges::any_of(projects, [&](const fs::path& project) { return is_within(project, place.real); }))
    place.real.clear();
  return place;
}

}  // namespace

void ProtectionRules::add_related_repositories() {
  if (std::ranges::count(read_only_names, ".git") == 0) return;
  for (const fs::path& project : projects) {
    for (const fs::path& dot_git : related_repositories(project)) read_only_names.push_back(dot_git);
  }
}

std::vector<ProtectedPath> protected_paths(const ProtectionRules& rules) {
  std::vector<ProtectedPath> paths;
  for (const std::string& name : rules.read_only_names) {
    for (const fs::path& project : rules.projects) {
      const fs::path path = project / name;
      paths.push_back({name, resolve_or_link(path)});
      for (const fs::path& part : path.filename() == ".git" ? git_control_paths(path) : Paths())
        paths.push_back({name, resolve_unless_above_project(part, rules.projects)});
      if (name.starts_with('/')) break;
    }
  }
  for (const auto& file : rules.protects_trusted_files ? trusted_files() : TrustedFiles())
    paths.push_back(
        {file->path().lexically_normal(), resolve_unless_above_project(file->path(), rules.projects), file});
  if (const fs::path folder = state_folder(); !folder.empty())
    paths.push_back({.name = folder, .place = resolve_unless_above_project(folder, rules.projects), .hidden = true});
  return paths;
}

ProtectionCheck::ProtectionCheck(std::vector<ProtectedPath> paths) : paths_(std::move(paths)) {
  for (std::size_t index = 0; index < paths_.size(); ++index) {
    const ResolvedPath& place = paths_[index].place;
    if (!place.real.empty()) entries_.push_back({place.real, id_of(place.real), index});
    for (const fs::path& link : place.links) entries_.push_back({link, id_of(link), index});
  }
}

const ProtectedPath* ProtectionCheck::find(const fs::path& real) const {
  std::vector<FileId> ids;
  for (fs::path above = real; above.has_relative_path(); above = above.parent_path()) {
    if (const auto id = id_of(above)) ids.push_back(*id);
  }
  const fs::path in_lower_case = lower_case(real);
  const auto covers = [&](const Entry& entry) {
    if (is_within(real, entry.path) || (entry.id && std::ranges::count(ids, *entry.id) > 0)) return true;
    // What does not exist yet has no id.
    return is_within(in_lower_case, lower_case(entry.path)) && ignores_case(entry.path);
  };
  const auto found = std::ranges::find_if(entries_, covers);
  return found == entries_.end() ? nullptr : &paths_[found->index];
}

}  // namespace toolcell::files
