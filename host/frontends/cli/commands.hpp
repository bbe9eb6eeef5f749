#pragma once

// The subcommands of `toolcell`, and their flags as plain data. Each returns an exit code, and throws
// std::exception for bad usage or configuration.

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lines/open_request.hpp"
#include "settings/session_settings.hpp"

namespace toolcell::cli {

inline constexpr int exit_completed = 0;
inline constexpr int exit_script_failed = 1;
inline constexpr int exit_bad_usage = 2;
inline constexpr int exit_limit = 3;
/// The number of the signal that interrupted the program is added to this.
inline constexpr int exit_signal_base = 128;

using Warn = std::function<void(const std::string& warning)>;

struct TraceFlags {
  /// Empty for no trace.
  std::filesystem::path file{};
  lines::EventContent content{};
};

/// What every subcommand takes.
struct SharedFlags {
  settings::SessionSettings session{};
  std::vector<std::filesystem::path> tool_files{};
  std::vector<std::filesystem::path> mcp_configs{};
  std::filesystem::path policy_file{};
  TraceFlags trace{};
  std::size_t memory_budget_bytes = 0;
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
  /// "responses", "chat", "anthropic", "mcp", "ts" or "cost", or empty for a listing.
  std::string format{};
  std::optional<std::string> search{};
  bool strict = false;
  bool with_builtin = false;
};

struct ItemsFlags {
  /// Its `session` is left to SharedFlags.
  lines::OpenRequest defaults{};
  std::filesystem::path skill_library{};
  bool diagnostics = false;
  std::size_t sessions = 16'384;
  /// 0 for four times the longest line.
  std::size_t queued_input_bytes = 0;
  std::size_t unread_output_bytes = 256 * mebibyte;
};

struct McpFlags {
  /// Where to listen. Without it, standard input and output are served.
  std::optional<std::string> http{};
  std::filesystem::path token_file{};
  std::vector<std::string> allowed_hosts{};
  std::vector<std::string> allowed_origins{};
  std::string instance{};
  double drain_seconds = 5;
  std::size_t connections = 512;
  std::size_t sessions = 1024;
  double idle_seconds = 3600;
  std::size_t message_mib = 16;
};

struct LoginFlags {
  std::string server{};
  std::vector<std::string> scopes{};
};

int run(SharedFlags shared, const RunFlags& flags);
int tools(const SharedFlags& shared, const ToolsFlags& flags);
int items(const SharedFlags& shared, const ItemsFlags& flags);
int serve_mcp(const SharedFlags& shared, const McpFlags& flags);
int doctor(const SharedFlags& shared, bool json);
int log_in(const SharedFlags& shared, const LoginFlags& flags);
int log_out(const SharedFlags& shared, const LoginFlags& flags);

}  // namespace toolcell::cli
