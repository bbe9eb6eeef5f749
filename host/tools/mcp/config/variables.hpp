#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include <toolcell/mcp.hpp>

#include "mcp/config/fields.hpp"

namespace toolcell::mcp::config {

/// Where a list of servers comes from.
struct Source {
  /// Empty if the servers are not from a file.
  std::filesystem::path file{};
  /// The sessions' workspace, or empty if it is not known.
  std::filesystem::path workspace{};
  /// The key in the file's `projects` whose settings apply, if any.
  std::string project{};
};

/// Reads a file of the user's, and makes it a trusted file. Throws std::system_error, or std::invalid_argument if it is
/// in UTF-16 or a sandboxed command may have changed it. Both name the file.
std::string read_settings_file(const std::filesystem::path& path);

/// Reads the `NAME=value` lines of a `.env` file, and adds the number of each other line to `bad_lines`.
std::map<std::string, std::string> parse_env_file(std::string_view text, std::vector<std::size_t>& bad_lines);

/// Brings variables and files into one server's entry, and adds the credentials among them to its secrets.
class Expander {
 public:
  Expander(const Source& source, McpServer& server, Warnings& warnings)
      : source_(source), server_(server), warnings_(warnings) {}

  /// Says that the entry is opencode's, in which `{env:NAME}` and `{file:PATH}` are references. In any other, release
  /// 0.1 passed such text on, so it stays as it is, with a warning.
  void expect_braces() { expects_braces_ = true; }

  /// Replaces `${NAME}` and the other references. What they bring in is not looked at again. Throws Unusable.
  std::string expand(std::string_view text) { return expand(text, expects_braces_); }
  /// The same, with a warning for a bare `$NAME`, which some clients expand and release 0.1 left alone.
  std::string expand_value(std::string_view text);
  /// As expand_value, for a field that release 0.1 did not read, and that can therefore have opencode's references.
  std::string expand_with_braces(std::string_view text);
  /// A path, which may also start with `~/`.
  std::filesystem::path expand_path(std::string_view text);

  /// The value of a variable of this process. If it is not set, this adds a warning.
  std::optional<std::string> variable_or_warning(const std::string& name);

 private:
  std::string expand(std::string_view text, bool with_braces);
  void warn_of_bare_variable(std::string_view text);
  std::optional<std::string> variable(const std::string& name);
  std::string value_of(std::string_view reference);
  std::string workspace_folder();
  std::string contents_of(std::string_view path);

  const Source& source_;
  McpServer& server_;
  Warnings& warnings_;
  bool expects_braces_ = false;
};

}  // namespace toolcell::mcp::config
