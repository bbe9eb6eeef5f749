#pragma once

// The programs and settings that this process uses outside the sandbox. There is one list for the whole process,
// because a command of any session could write a file that another session's tool runs. Any thread may use it.

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace toolcell::files {

/// A file, or a folder of programs. It need not exist.
class TrustedFile {
 public:
  explicit TrustedFile(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  /// Call this before starting a command that could change the file. The first call notes the file's state.
  void watch();
  bool is_watched() const;
  /// Whether the file is watched, and no longer in that state.
  bool has_changed() const;
  /// Throws std::invalid_argument, naming the file, if it has changed.
  void check_unchanged() const;

 private:
  std::filesystem::path path_;
  mutable std::mutex mutex_;
  std::optional<std::string> state_;
};

using TrustedFiles = std::vector<std::shared_ptr<TrustedFile>>;

/// Puts a path on the list for as long as the result is kept. One path always gives the same object.
std::shared_ptr<TrustedFile> trust(const std::filesystem::path& path);

TrustedFiles trusted_files();

}  // namespace toolcell::files
