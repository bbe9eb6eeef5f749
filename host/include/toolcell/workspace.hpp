#pragma once

// How a session's commands are run. docs/commands.md and docs/sandbox.md say more.

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace toolcell {

enum class SandboxMode {
  /// Commands may read, and write nothing.
  read_only,
  /// They may also write in the workspace, /tmp, $TMPDIR and the writable roots.
  workspace_write,
  /// There is no sandbox, and the other SandboxOptions have no effect.
  danger_full_access,
};

enum class SandboxBackend {
  /// bubblewrap if it works here, else Landlock. If neither does, commands are refused.
  automatic,
  bubblewrap,
  /// Landlock and seccomp, which need no user namespace but cannot keep `read_only_names` from being written.
  landlock,
};

/// What confines a session's commands.
struct SandboxStatus {
  /// Never `automatic`.
  SandboxBackend backend = SandboxBackend::bubblewrap;
  /// The `bwrap` in use, if any.
  std::filesystem::path bubblewrap{};
  /// Why each better back end was passed over.
  std::vector<std::string> passed_over{};
  /// False if commands can reach the folder in which toolcell keeps the user's credentials.
  bool hides_state_folder = true;
  /// For a person: each way in which this sandbox is weaker than the options ask.
  std::vector<std::string> warnings{};

  friend bool operator==(const SandboxStatus&, const SandboxStatus&) = default;
};

/// Relative roots start from the workspace. Every root must exist by the first command.
struct SandboxOptions {
  SandboxMode mode = SandboxMode::workspace_write;
  bool network = false;
  /// If set, commands can read only these, what they can write, the workspace, and the system's programs, libraries
  /// and configuration. Implies `private_tmp`.
  std::optional<std::vector<std::filesystem::path>> readable_roots{};
  /// What else can be written in `workspace_write` mode.
  std::vector<std::filesystem::path> writable_roots{};
  /// What stays read-only if it exists: names at the top of the workspace and each writable root, and absolute paths.
  std::vector<std::string> read_only_names{".git", ".agents", ".codex", ".aws"};
  /// Gives the session a writable temporary folder of its own in place of /tmp and $TMPDIR, until it closes.
  bool private_tmp = false;
  SandboxBackend backend = SandboxBackend::automatic;
  /// The `bwrap` program. By default it is the one beside toolcell-spawn, or else the first on PATH. One inside the
  /// workspace or a writable root is passed over.
  std::filesystem::path bubblewrap{};
  /// Keeps commands and patches from changing the code and settings used outside the sandbox: the programs of tools and
  /// MCP servers, toolcell's own programs, and the files given to trust_file.
  bool protect_trusted_files = true;
  /// Is called on the host's executor before the session's first sandboxed command, and again if the status changes.
  /// It must neither block nor throw. With or without it, each warning goes to RuntimeOptions::on_diagnostic, once
  /// for the host.
  std::function<void(const SandboxStatus& status)> on_status{};
};

/// Which variables commands get. Names in the lists may have the wildcards `*` and `?`.
struct EnvironmentOptions {
  /// If set, only these are taken from the harness and the login profile. Otherwise all are.
  std::optional<std::vector<std::string>> allow{};
  /// Names that look like credentials are left out whatever `allow` says, unless they are listed here.
  std::vector<std::string> pass{};
  /// Set last, over everything else.
  std::map<std::string, std::string> set{};
};

struct ShellOptions {
  /// The POSIX shell for calls that name none. By default it is $SHELL if that is one, else bash, else sh.
  std::filesystem::path program{};
  /// Whether commands may get the variables that the user's login profile sets.
  bool login = true;
};

}  // namespace toolcell
