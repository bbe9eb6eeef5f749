#pragma once

// Patches as models write them. Every failure is a ToolError with one of the codes in toolcell::patch_error.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <toolcell/call.hpp>
#include <toolcell/workspace.hpp>

namespace toolcell {

namespace patch_error {
/// The patch is malformed, whatever the files hold.
inline constexpr const char* invalid = "patch_invalid";
/// The files are not as the patch expects.
inline constexpr const char* mismatch = "patch_mismatch";
/// It would write where it may not.
inline constexpr const char* rejected = "patch_rejected";
/// Writing failed, and what had been written was undone.
inline constexpr const char* write_failed = "patch_write_failed";
}  // namespace patch_error

/// The most that a patch, or a file that it touches, may hold.
inline constexpr std::size_t max_patch_bytes = std::size_t{64} << 20;
/// The most that all the existing files which one patch touches on disk may hold together.
inline constexpr std::size_t max_patch_total_bytes = std::size_t{128} << 20;

enum class FileAction { create, update, remove };

/// The `operation` of a Responses API `apply_patch_call`: one file, and a diff without headers.
struct PatchOperation {
  FileAction action = FileAction::update;
  std::string_view path{};
  std::string_view diff{};
};

/// An envelope, from `*** Begin Patch` to `*** End Patch`, or an operation. It refers to text that it does not own.
using Patch = std::variant<std::string_view, PatchOperation>;

/// A run of lines that is replaced.
struct LineEdit {
  /// Counts from 0, in the file as it was.
  std::size_t line = 0;
  std::size_t removed = 0;
  std::size_t added = 0;
};

struct FileChange {
  FileAction action = FileAction::update;
  /// As the patch spells it.
  std::string path{};
  /// Where an updated file goes, or empty if it stays.
  std::string move_to{};
  /// What `path` holds now, if it exists.
  std::optional<std::string> before{};
  /// What `move_to` holds now, if it exists.
  std::optional<std::string> overwritten{};
  /// The new content, unless the file is removed.
  std::string after{};
  /// Where an update changes the file, in order.
  std::vector<LineEdit> edits{};
};

/// What a patch would do. It owns all of its text.
struct PatchPlan {
  /// What relative paths start from.
  std::filesystem::path folder{};
  std::vector<FileChange> changes{};
  /// An envelope writes through symbolic links; an operation refuses them.
  bool follows_links = true;
};

/// Gives a file's content, or nothing if there is no such file. It may throw std::system_error.
using FileReader = std::function<std::optional<std::string>(const std::filesystem::path&)>;

/// Works out what `patch` would do, with no I/O of its own. `read` gets each path joined to `folder` and normalised.
PatchPlan plan_patch(const Patch& patch, const FileReader& read, const std::filesystem::path& folder = {});

/// Shows a plan as a unified diff with three lines of context.
std::string unified_diff(const PatchPlan& plan);

enum class PatchAccess {
  /// Every patch is refused.
  read_only,
  /// Patches may touch the workspace, except for its read-only names.
  workspace,
  /// Patches may touch whatever the process may.
  unconfined,
};

struct PatchOptions {
  std::filesystem::path workspace = ".";
  PatchAccess access = PatchAccess::workspace;
  /// Keeps each replaced or removed file beside itself as `<name>.~N~`, with the first N that is free.
  bool backups = false;
  /// What `PatchAccess::workspace` leaves read-only, whether it exists or not: names at the top of the workspace, and
  /// absolute paths.
  std::vector<std::string> read_only_names = SandboxOptions().read_only_names;
  /// As in SandboxOptions.
  bool protect_trusted_files = true;
  /// `read_only_names` apply at the top of each of these too. They do not let a patch write outside the workspace.
  std::vector<std::filesystem::path> writable_roots{};
};

/// Patches files on disk. Any thread may call it. Patches to the same files take turns, even between processes.
class PatchWorkspace {
 public:
  /// Throws std::filesystem::filesystem_error if the workspace does not exist.
  explicit PatchWorkspace(const PatchOptions& options);

  /// Plans against the files on disk. Relative paths start from `folder`, which starts from the workspace.
  PatchPlan plan(const Patch& patch, const std::filesystem::path& folder = {}) const;

  /// Makes all of the changes or none, and none if a file is no longer as the plan found it. A symbolic link that
  /// appears meanwhile is never followed.
  void write(const PatchPlan& plan) const;

  /// Plans and writes, with no other patch to those files in between. If `stop` is requested before it writes, it fails
  /// with call_error::cancelled.
  PatchPlan apply(const Patch& patch, const std::filesystem::path& folder = {}, const std::stop_token& stop = {}) const;

  /// The files that `patch` would touch, both as it names them and with symbolic links resolved: relative to the
  /// workspace if inside it, else absolute. Reads no file's content.
  std::vector<std::filesystem::path> paths(const Patch& patch, const std::filesystem::path& folder = {}) const;

  /// The workspace, with symbolic links resolved.
  const std::filesystem::path& root() const { return root_; }

 private:
  PatchOptions options_;
  std::filesystem::path root_;
  /// Shared with copies, so that only one patch's files are in memory at a time.
  std::shared_ptr<std::mutex> turn_ = std::make_shared<std::mutex>();
};

}  // namespace toolcell
