#pragma once

// Tool lists as providers write them. Nothing here has state, so any thread may call it.

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <toolcell/json.hpp>
#include <toolcell/tool_spec.hpp>

namespace toolcell {

/// The program that a tools file names for a tool.
struct ToolCommand {
  /// The program and its arguments. Never empty.
  std::vector<std::string> argv{};
  /// Where it runs.
  std::filesystem::path folder{};
};

struct DeclaredTool {
  ToolSpec spec{};
  std::optional<ToolCommand> command{};
};

struct ToolList {
  /// The function and custom tools in their order, with the members of a namespace in its place.
  std::vector<DeclaredTool> tools{};
  /// The entries that are not functions, such as `shell`, `mcp` or a provider's built-in tool, as they were.
  std::vector<Json> other_entries{};

  std::vector<ToolSpec> specs() const;
};

/// Reads an array of declarations, which may sit under `tools` or `result.tools`, or a single one. Each may be in any
/// ToolFormat. Commands run in `folder`. Throws std::invalid_argument, naming the tool and the field, for a malformed
/// entry, a misspelt type or field, and two tools that scripts would know by the same name.
ToolList read_tool_list(Json list, const std::filesystem::path& folder = ".");

/// Reads a UTF-8 file of at most 256 MiB as read_tool_list does. It may have comments and trailing commas, and its
/// commands run in its folder. Throws std::system_error or std::invalid_argument, both naming the file.
ToolList read_tool_file(const std::filesystem::path& path);

/// The array that a request's `tools` takes, with all that `format` has a field for. Where it has no namespaces, a name
/// becomes `<namespace>__<name>`; where it has no freeform tools, one becomes a function of the string `input`.
Json write_tool_list(std::span<const ToolSpec> specs, ToolFormat format);

}  // namespace toolcell
