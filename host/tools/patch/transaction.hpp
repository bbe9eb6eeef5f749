#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace toolcell::patch {

/// Changes to files that can all be taken back. Nothing is overwritten: what a change replaces is kept under another
/// name until the end, so undoing it needs no free space. Paths must be real (see disk.hpp). No descriptor is held
/// between steps, so the number of files is not limited. It must end with commit() or roll_back().
class Transaction {
 public:
  explicit Transaction(bool keeps_backups) : keeps_backups_(keeps_backups) {}

  /// Makes any missing folders too. The file gets the mode and owner of `like`. Throws std::system_error.
  void write(const std::filesystem::path& file, std::string_view content, const std::optional<struct stat>& like);
  /// Throws std::system_error.
  void remove(const std::filesystem::path& file);

  void commit();
  /// Returns a line for each step that could not be undone.
  std::string roll_back();

 private:
  struct Step {
    enum class Kind { made_folder, made_file, set_aside };
    Kind kind;
    std::filesystem::path path;
    /// The name, in the same folder, under which the old file is kept.
    std::string kept_as{};
  };

  Descriptor make_folders(const std::filesystem::path& folder);
  std::string name_for_old_file(const Descriptor& folder, const std::filesystem::path& name) const;
  void set_aside(const Descriptor& folder, const std::filesystem::path& file, bool until_replaced);
  static void undo(const Step& step);

  bool keeps_backups_;
  std::vector<Step> steps_;
};

}  // namespace toolcell::patch
