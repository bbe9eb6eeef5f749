#include "patch/locator.hpp"

#include "base/concat.hpp"
#include "base/paths.hpp"
#include "files/letter_case.hpp"

namespace toolcell::patch {

namespace fs = std::filesystem;

void reject(std::string_view reason) { throw ToolError(concat("patch rejected: ", reason), patch_error::rejected); }

// Links on the way to the workspace are the harness's own, and do not count against a path that repeats them.
fs::path FileLocator::absolute(const fs::path& path) const {
  fs::path whole = (root_ / path).lexically_normal();
  if (is_within(whole, root_) || !is_within(whole, options_.workspace)) return whole;
  return (root_ / whole.lexically_relative(options_.workspace)).lexically_normal();
}

FileLocation FileLocator::find(const fs::path& path) const {
  const fs::path named = absolute(path);
  const files::ResolvedPath resolved = files::resolve(named);
  const fs::path file = files::stored_spelling(resolved.real);
  if (resolved.links.empty()) return {file, file};
  return {files::stored_spelling(files::resolve(named.parent_path()).real / named.filename()), file, true};
}

FileLocation FileLocator::find_writable(const fs::path& path, bool follows_links) {
  FileLocation place = find(path);
  const std::string named = absolute(path);
  for (const fs::path& real : {place.entry, place.file}) {
    if (options_.access == PatchAccess::unconfined) break;
    if (!is_within(real, root_)) reject("writing outside of the project: " + named);
    if (const files::ProtectedPath* kept = protection().find(real)) {
      reject(concat(kept->name, " is read-only", kept->trusted ? ", because it is trusted outside the sandbox" : "",
                    ": ", named));
    }
    if (!place.passes_link) break;
  }
  if (!follows_links && place.passes_link) reject("the path passes through a symbolic link: " + named);
  return place;
}

const files::ProtectionCheck& FileLocator::protection() {
  if (protection_) return *protection_;
  files::ProtectionRules rules{{root_}, options_.read_only_names, options_.protect_trusted_files};
  for (const fs::path& root : options_.writable_roots) rules.projects.push_back(files::resolve(root_ / root).real);
  rules.add_related_repositories();
  return protection_.emplace(files::protected_paths(rules));
}

}  // namespace toolcell::patch
