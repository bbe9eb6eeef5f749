#pragma once

// Tool lists as providers write them, as models read them, and as a search finds them. Any thread may call anything.

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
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
/// entry, a misspelt type or field, and two tools that scripts would spell alike. Tools in the MCP format, and names
/// outside ASCII, get a ToolSpec::script_name instead.
ToolList read_tool_list(Json list, const std::filesystem::path& folder = ".");

/// Reads a UTF-8 file of at most 256 MiB as read_tool_list does. It may have comments and trailing commas, and its
/// commands run in its folder. Throws std::system_error or std::invalid_argument, both naming the file.
ToolList read_tool_file(const std::filesystem::path& path);

/// The array that a request's `tools` takes, with all that `format` has a field for. Where it has no namespaces, a name
/// becomes `<namespace>__<name>`; where it has no freeform tools, one becomes a function of the string `input`. A name
/// or schema that the provider would refuse is rewritten; a Session still finds the tool by the new name.
Json write_tool_list(std::span<const ToolSpec> specs, ToolFormat format);

/// The tool in TypeScript: `declare const tools: { name(args: …): Promise<…>; };`, after the named types that it needs.
/// Any schema is taken. One that would take over 16 kB loses detail in its largest parts.
std::string tool_signature(const ToolSpec& spec);

/// The tool's description, followed by its signature in a Markdown code block.
std::string describe_tool(const ToolSpec& spec);

/// What a model needs to be told about the sessions that it will use.
struct PromptOptions {
  bool lenient = false;
  /// Whether scripts have `tools.tool_search`.
  bool tool_search = false;
  /// Whether `exec` takes its script as it is. Otherwise it is a function of `{code}`.
  bool freeform_exec = true;
  std::chrono::milliseconds exec_yield_time{30'000};
  std::chrono::milliseconds wait_yield_time{10'000};
  std::size_t max_output_tokens = 10'000;
  /// The most bytes for `exec`'s description. Past it the largest namespaces, and the largest tools that have none, are
  /// deferred. The rules of a script, about 2 kB, are always there.
  std::optional<std::size_t> max_prompt_bytes{};
};

/// A `.d.ts` file with the globals of a script and the tools that it may call.
std::string declaration_file(std::span<const ToolSpec> specs, const PromptOptions& options = {});

/// The tool `exec`, whose description covers those of `specs` that scripts may call. Their order does not matter.
ToolSpec exec_spec(std::span<const ToolSpec> specs, const PromptOptions& options = {});
ToolSpec wait_spec(const PromptOptions& options = {});

/// `exec` and `wait`, for a request's `tools`. In a format without freeform tools, `exec` is a function of `{code}`.
Json exec_and_wait(std::span<const ToolSpec> specs, PromptOptions options = {},
                   ToolFormat format = ToolFormat::responses);

inline constexpr std::size_t default_search_limit = 8;

/// The tool `tool_search`, which takes `{query, limit?}` and gives `{tools: [{name, description, signature}]}`.
ToolSpec tool_search_spec();

/// A BM25 index of the names, descriptions and parameters of tools. It never changes, keeps no reference to the specs,
/// and is cheap to copy.
class ToolIndex {
 public:
  explicit ToolIndex(std::span<const ToolSpec> specs);

  /// The positions in `specs` of the tools that have a word of `query`, or a synonym or abbreviation of one, best
  /// first. A tool whose name is the query comes first, and ties are in order of name.
  std::vector<std::size_t> search(std::string_view query, std::size_t limit = default_search_limit) const;

 private:
  struct Tables;
  std::shared_ptr<const Tables> tables_;
};

}  // namespace toolcell
