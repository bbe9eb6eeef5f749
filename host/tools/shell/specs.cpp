#include "shell/specs.hpp"

namespace toolcell::shell {
namespace {

constexpr std::string_view exec_command_parameters = R"({
  "type": "object",
  "properties": {
    "cmd": {"type": "string", "description": "The shell script to run."},
    "workdir": {"type": ["string", "null"], "description": "Where to run it. Defaults to the workspace."},
    "shell": {"type": ["string", "null"], "description": "A shell to use in place of the user's."},
    "login": {"type": ["boolean", "null"],
              "description": "Whether to have the variables of the login profile. Defaults to true."},
    "tty": {"type": "boolean",
            "description": "Gives the command a terminal, so that write_stdin can type into it. Defaults to false."},
    "yield_time_ms": {"type": "integer",
                      "description": "How long to wait for it to end: 250 to 30000, by default 10000."},
    "max_output_tokens": {"type": ["integer", "null"], "description": "Longer output loses its middle."},
    "sandbox_permissions": {"type": "string", "enum": ["use_default", "require_escalated"],
                            "description": "require_escalated asks for permission to run outside the sandbox."},
    "justification": {"type": "string", "description": "With require_escalated: the question to put to the user."},
    "prefix_rule": {"type": "array", "items": {"type": "string"},
                    "description": "With require_escalated: leading words of commands to allow from now on."}
  },
  "required": ["cmd"]
})";

constexpr std::string_view write_stdin_parameters = R"({
  "type": "object",
  "properties": {
    "session_id": {"type": "integer", "description": "From exec_command."},
    "chars": {"type": "string", "description": "What to type. Leave it out to wait for output."},
    "yield_time_ms": {"type": "integer",
                      "description": "How long to wait: 250 to 30000 after typing, otherwise 5000 to 300000."},
    "max_output_tokens": {"type": ["integer", "null"], "description": "Longer output loses its middle."}
  },
  "required": ["session_id"]
})";

constexpr std::string_view chunk_schema = R"({
  "type": "object",
  "properties": {
    "chunk_id": {"type": "string"},
    "wall_time_seconds": {"type": "number"},
    "exit_code": {"type": "integer", "description": "Present if the command has ended."},
    "session_id": {"type": "integer", "description": "Present if it is still running; pass it to write_stdin."},
    "original_token_count": {"type": "integer", "description": "The size of the output before any truncation."},
    "output": {"type": "string", "description": "Both stdout and stderr, since the previous call."}
  },
  "required": ["wall_time_seconds", "output"],
  "additionalProperties": false
})";

constexpr std::string_view shell_parameters = R"({
  "type": "object",
  "properties": {
    "commands": {"type": "array", "items": {"type": "string"}, "description": "Shell scripts."},
    "timeout_ms": {"type": ["integer", "null"], "description": "For each command. Defaults to 60000."},
    "max_output_length": {"type": ["integer", "null"],
                          "description": "The most characters to return for each command."}
  },
  "required": ["commands"]
})";

constexpr std::string_view shell_schema = R"({
  "type": "object",
  "properties": {
    "output": {
      "type": "array",
      "items": {
        "type": "object",
        "properties": {
          "stdout": {"type": "string"},
          "stderr": {"type": "string"},
          "outcome": {"anyOf": [
            {"type": "object", "properties": {"type": {"const": "exit"}, "exit_code": {"type": "integer"}},
             "required": ["type", "exit_code"], "additionalProperties": false},
            {"type": "object", "properties": {"type": {"const": "timeout"}},
             "required": ["type"], "additionalProperties": false}
          ]}
        },
        "required": ["stdout", "stderr", "outcome"],
        "additionalProperties": false
      }
    },
    "max_output_length": {"type": "integer"}
  },
  "required": ["output"],
  "additionalProperties": false
})";

}  // namespace

const ToolSpec& exec_command_spec() {
  static const ToolSpec spec{
      .name = "exec_command",
      .description =
          "Runs a command in a fresh shell. Returns its output and exit code or, if it is still running when the wait "
          "ends, its output so far and a session id for write_stdin. Background jobs end with the command.",
      .parameters = parse_json(exec_command_parameters),
      .output_schema = parse_json(chunk_schema)};
  return spec;
}

const ToolSpec& write_stdin_spec() {
  static const ToolSpec spec{
      .name = "write_stdin",
      .description =
          "Types into a running command, or only waits for it, and returns its new output. A command without a "
          "terminal accepts only \"\\u0003\" (Ctrl-C).",
      .parameters = parse_json(write_stdin_parameters),
      .output_schema = parse_json(chunk_schema)};
  return spec;
}

const ToolSpec& shell_spec() {
  static const ToolSpec spec{
      .name = "shell",
      .description =
          "Runs commands in order, each in a fresh shell without input, and returns the stdout, stderr and outcome of "
          "each. It goes on after a command that fails, and stops after one that times out.",
      .parameters = parse_json(shell_parameters),
      .output_schema = parse_json(shell_schema)};
  return spec;
}

}  // namespace toolcell::shell
