#pragma once

// The subcommands of `toolcell`, and their flags as plain data. Each returns an exit code, and throws
// std::exception for bad usage or configuration.

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/cell.hpp>
#include <toolcell/workspace.hpp>

namespace toolcell::cli {

inline constexpr int exit_completed = 0;
inline constexpr int exit_script_failed = 1;
inline constexpr int exit_bad_usage = 2;
inline constexpr int exit_limit = 3;
/// The number of the signal that interrupted the program is added to this.
inline constexpr int exit_signal_base = 128;

/// What every subcommand takes.
struct SharedFlags {
  std::filesystem::path workspace = ".";
  bool no_builtin_tools = false;
  std::vector<std::filesystem::path> tool_files{};
  std::vector<std::filesystem::path> mcp_configs{};
  SandboxOptions sandbox{};
  EnvironmentOptions environment{};
  /// "ask", "allow" or "deny", or empty for the subcommand's default.
  std::string approvals{};
  std::filesystem::path policy_file{};
  std::filesystem::path trace_file{};
  CellSettings cells{};
  std::optional<std::size_t> max_output_tokens{};
};

struct RunFlags {
  struct Script {
    /// A file, "-" for standard input, or the source itself.
    std::string argument{};
    bool is_source = false;
  };

  std::vector<Script> scripts{};
  bool json = false;
};

struct ToolsFlags {
  /// "responses", "chat", "anthropic", "mcp" or "ts", or empty for a listing.
  std::string format{};
  std::optional<std::string> search{};
  bool strict = false;
  bool with_builtin = false;
};

struct ItemsFlags {
  bool events = false;
  bool run_programs = false;
  std::filesystem::path skill_library{};
};

struct McpFlags {
  /// Where to listen. Without it, standard input and output are served.
  std::optional<std::string> http{};
  std::filesystem::path token_file{};
  std::vector<std::string> allowed_hosts{};
  std::vector<std::string> allowed_origins{};
  std::size_t connections = 512;
  std::size_t sessions = 1024;
  double idle_seconds = 3600;
  std::size_t message_mib = 16;
};

int run(const SharedFlags& shared, const RunFlags& flags);
int tools(const SharedFlags& shared, const ToolsFlags& flags);
int items(const SharedFlags& shared, const ItemsFlags& flags);
int serve_mcp(const SharedFlags& shared, const McpFlags& flags);
int doctor(const SharedFlags& shared, bool json);

}  // namespace toolcell::cli
