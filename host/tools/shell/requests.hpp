#pragma once

// The arguments of the three tools, checked and with their defaults. Each parser throws ToolError, naming the field.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <toolcell/json.hpp>

namespace toolcell::shell {

struct Command {
  std::string script{};
  /// Relative to the workspace.
  std::string workdir{};
  /// Empty for the default.
  std::string shell{};
  /// By default, whatever the options allow.
  std::optional<bool> login{};
  bool escalated = false;
  bool terminal = false;
  bool separate_errors = false;
};

struct ExecRequest {
  Command command{};
  std::chrono::milliseconds wait{};
  std::optional<std::size_t> max_output_tokens{};
  std::string justification{};
  std::vector<std::string> prefix_rule{};
};

struct WriteRequest {
  std::uint64_t session_id = 0;
  std::string chars{};
  std::chrono::milliseconds wait{};
  std::optional<std::size_t> max_output_tokens{};
};

struct ActionRequest {
  std::vector<std::string> commands{};
  std::chrono::milliseconds timeout{};
  std::optional<std::size_t> max_output_length{};
};

ExecRequest parse_exec_command(const Json& arguments);
WriteRequest parse_write_stdin(const Json& arguments);
ActionRequest parse_shell_action(const Json& arguments);

}  // namespace toolcell::shell
