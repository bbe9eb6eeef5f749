#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "files/paths.hpp"
#include "patch/metadata.hpp"

namespace toolcell::patch {

/// Changes to files that can all be taken back. What a change replaces is kept under another name until the end, so
/// undoing it needs no free space. Only a file that cannot be replaced is overwritten, and then its old content is kept
/// in memory. Paths must be real (see disk.hpp). No descriptor is held between steps, so the number of files is not
/// limited. It must end with commit() or roll_back().
class Transaction {
 public:
  /// If this process is root, new files and folders in `workspace` are given to the owner of `workspace`.
  Transaction(std::filesystem::path workspace, bool keeps_backups)
      : workspace_(std::move(workspace)), owner_(files::owner_to_act_as(workspace_)), keeps_backups_(keeps_backups) {}

  /// Makes any missing folders too. The file gets the metadata `like`. Throws std::system_error.
  void write(const std::filesystem::path& file, std::string_view content, const std::optional<Metadata>& like);
  /// Throws std::system_error.
  void remove(const std::filesystem::path& file);

  void commit();
  /// Returns a line for each step that could not be undone.
  std::string roll_back();

 private:
  struct Step {
    enum class Kind { made_folder, made_file, set_aside, overwritten };
    Kind kind;
    std::filesystem::path path;
    /// The name, in the same folder, under which the old file is kept.
    std::string kept_as{};
    std::string old_content{};
  };

  /// Returns false, leaving the file as it was, if overwriting is possible and would keep more of the metadata.
  bool replace(const Descriptor& folder, const std::filesystem::path& file, std::string_view content,
               const std::optional<Metadata>& like, bool can_overwrite);
  void overwrite(const Descriptor& folder, const std::filesystem::path& file, std::string_view content);
  void give_to_owner(const Descriptor& folder, const std::filesystem::path& path, const Descriptor& made) const;
  Descriptor make_folders(const std::filesystem::path& folder);
  std::string name_for_old_file(const Descriptor& folder, const std::filesystem::path& name) const;
  void set_aside(const Descriptor& folder, const std::filesystem::path& file, bool until_replaced);
  static void undo(const Step& step);

  std::filesystem::path workspace_;
  std::optional<files::Owner> owner_;
  bool keeps_backups_;
  std::vector<Step> steps_;
};

}  // namespace toolcell::patch
