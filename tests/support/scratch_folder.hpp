#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace toolcell::testing {

/// A new, empty folder that is removed with its contents at the end.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

  /// Writes a file, with any folders that it needs, and returns its whole path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;
  std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace toolcell::testing
