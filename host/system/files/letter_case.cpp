#include "files/letter_case.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/text.hpp"

namespace toolcell::files {
namespace {

namespace fs = std::filesystem;

bool is_letter(char c) { return is_upper(c) || is_lower(c); }
char in_other_case(char c) { return is_letter(c) ? static_cast<char>(c ^ ('a' - 'A')) : c; }

std::string with_case_swapped(std::string name) {
  std::ranges::transform(name, name.begin(), in_other_case);
  return name;
}

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

/// ext4, f2fs and tmpfs ignore case in single folders, which have a flag for it.
bool has_casefold_flag(const fs::path& folder) {
  constexpr int casefold = 0x40000000;
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  int flags = 0;
  return ::ioctl(opened.get(), FS_IOC_GETFLAGS, &flags) == 0 && (flags & casefold) != 0;
}

bool folder_ignores_case(const fs::path& folder) {
  constexpr std::size_t sample = 32;
  for (const std::string& name : names_in(folder, sample)) {
    const std::string swapped = with_case_swapped(name);
    if (swapped != name) return id_of(folder / swapped) && !lists(names_in(folder), swapped);
  }
  // The folder has no name to try, or does not exist yet.
  return has_casefold_flag(folder) || (folder.has_relative_path() && folder_ignores_case(folder.parent_path()));
}

/// False for nearly every name on an ordinary file system, so the folder need not be read.
bool may_be_listed_differently(const fs::path& folder, const std::string& name) {
  // Unicode has further ways to spell one name, and Windows has short names such as GIT~1.
  const auto is_special = [](char c) { return c == '~' || static_cast<unsigned char>(c) > 127; };
  if (std::ranges::any_of(name, is_special)) return true;
  return std::ranges::any_of(name, is_letter) && id_of(folder / with_case_swapped(name));
}

std::string listed_name(const fs::path& folder, const std::string& name) {
  if (!may_be_listed_differently(folder, name)) return name;
  const auto id = id_of(folder / name);
  if (!id) return name;
  const auto names = names_in(folder);
  if (lists(names, name)) return name;
  // The name is tried first, since a FUSE file system may give each spelling an id of its own.
  auto found = std::ranges::find(names, lower_case(name), lower_case);
  if (found == names.end())
    found = std::ranges::find_if(names, [&](const std::string& other) { return id_of(folder / other) == id; });
  return found == names.end() ? name : *found;
}

}  // namespace

bool ignores_case(const fs::path& path) { return folder_ignores_case(path.parent_path()); }

fs::path stored_spelling(const fs::path& path) {
  fs::path spelled = "/";
  for (const fs::path& name : path.relative_path()) spelled /= listed_name(spelled, name);
  return spelled;
}

Paths spellings_of(const fs::path& path) {
  constexpr std::ptrdiff_t max_letters = 6;
  const std::string name = path.filename();
  if (std::ranges::count_if(name, is_letter) > max_letters) return {};
  Paths spellings{path};
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (!is_letter(name[at])) continue;
    for (const fs::path& earlier : Paths(spellings)) {
      std::string other = earlier.filename();
      other[at] = in_other_case(other[at]);
      spellings.push_back(path.parent_path() / other);
    }
  }
  return spellings;
}

}  // namespace toolcell::files
