#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace toolcell::patch {

/// A patch that was sent to `exec_command`.
struct ShellPatch {
  std::string envelope{};
  /// Where the script changes to first, or empty.
  std::filesystem::path folder{};
  /// The script is just the patch, with no command. Applying it fails with advice.
  bool bare = false;
};

/// Recognises a script that is nothing but `[cd DIR &&] apply_patch <<'WORD' … WORD`, or a bare patch. Anything else,
/// including a DIR that a shell would expand, is for the shell. The body is taken literally, even if WORD is unquoted.
std::optional<ShellPatch> recognise_shell_patch(std::string_view script);

}  // namespace toolcell::patch
