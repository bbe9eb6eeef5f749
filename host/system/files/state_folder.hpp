#pragma once

// The folder in which toolcell keeps the user's credentials. `view_image` cannot read it. Commands and patches can
// neither read nor change it, unless the sandbox's mode is `danger_full_access`.

#include <filesystem>

namespace toolcell::files {

/// `$XDG_STATE_HOME/toolcell`, by default `~/.local/state/toolcell`. It need not exist. Empty if neither variable is an
/// absolute path.
std::filesystem::path state_folder();

/// Whether a real path is in that folder, under whatever name.
bool is_in_state_folder(const std::filesystem::path& real);

}  // namespace toolcell::files
