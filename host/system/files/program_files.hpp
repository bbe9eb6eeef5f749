#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "files/paths.hpp"
#include "files/trusted.hpp"

namespace toolcell::files {

/// The files whose code a command runs, as far as its words tell: the program, the interpreter on its `#!` line, and
/// the script that an interpreter is given, also behind a launcher such as `env` or `uv run`. Data files are left out.
/// The command starts in `folder`, and `search_path` has the folders of its PATH. All paths are absolute.
Paths program_files(const std::vector<std::string>& command, const std::filesystem::path& folder,
                    const Paths& search_path);

/// A program that runs outside the sandbox, such as a tool's or an MCP server's. While this or a copy of it exists, the
/// program's files and the folders on its PATH are trusted files.
class TrustedProgram {
 public:
  /// `path_variable` is the PATH that the program will get.
  TrustedProgram(const std::vector<std::string>& command, const std::filesystem::path& folder,
                 const std::string& path_variable);

  /// Call this before each start. Throws std::invalid_argument if a sandboxed command may have changed the program.
  /// Removes from `path_variable` the folders that such a command may have changed. If there are any, the first word of
  /// `command` becomes the program's absolute path, so that it is still found.
  void prepare(std::vector<std::string>& command, std::string& path_variable) const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path program_;
  TrustedFiles files_;
  TrustedFiles path_folders_;
};

/// PATH for a program whose own has no folder left. An empty one would mean the current folder.
inline constexpr const char* system_path = "/usr/local/bin:/usr/bin:/bin";

}  // namespace toolcell::files
