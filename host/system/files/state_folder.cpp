#include "files/state_folder.hpp"

#include <cstdlib>

#include "base/paths.hpp"
#include "files/letter_case.hpp"
#include "files/paths.hpp"

namespace toolcell::files {

std::filesystem::path state_folder() {
  const auto folder_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value && *value == '/' ? value : "");
  };
  if (const auto state = folder_in("XDG_STATE_HOME"); !state.empty()) return state / "toolcell";
  const auto home = folder_in("HOME");
  return home.empty() ? home : home / ".local/state/toolcell";
}

bool is_in_state_folder(const std::filesystem::path& real) {
  const auto folder = existing_path(state_folder());
  if (folder.empty()) return false;
  const auto id = id_of(folder);
  for (auto above = real; above.has_relative_path(); above = above.parent_path()) {
    if (id_of(above) == id) return true;
  }
  return is_within(stored_spelling(real), stored_spelling(folder));
}

}  // namespace toolcell::files
