#include "shell/requests.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include <toolcell/call.hpp>
#include <toolcell/error_codes.hpp>

#include "base/concat.hpp"

namespace toolcell::shell {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

[[noreturn]] void refuse(const auto&... reason) {
  throw ToolError(concat("failed to parse function arguments: ", reason...), call_error::invalid_arguments);
}

/// Reads an object's fields. A null one counts as absent, and unknown ones are ignored.
class Fields {
 public:
  Fields(std::string_view tool, const Json& object) : object_(object) {
    if (!object.is_object()) {
      throw ToolError(concat("tool `", tool, "` expects a JSON object for arguments"), call_error::invalid_arguments);
    }
  }

  void require(const char* name) const {
    if (!find(name)) refuse("missing field `", name, "`");
  }

  void refuse_null(const char* name) const {
    if (object_.contains(name) && !find(name)) refuse("`", name, "` cannot be null");
  }

  std::optional<std::string> text(const char* name) const {
    return get<std::string>(name, "a string", [](const Json& value) { return value.is_string(); });
  }

  std::optional<bool> flag(const char* name) const {
    return get<bool>(name, "true or false", [](const Json& value) { return value.is_boolean(); });
  }

  std::optional<std::vector<std::string>> texts(const char* name) const {
    return get<std::vector<std::string>>(name, "an array of strings", [](const Json& value) {
      return value.is_array() && std::ranges::all_of(value, [](const Json& item) { return item.is_string(); });
    });
  }

  std::optional<std::size_t> count(const char* name) const {
    const auto number = get<double>(name, "a whole number, 0 or more", [](const Json& value) {
      return value.is_number() && value.get<double>() >= 0 && std::trunc(value.get<double>()) == value.get<double>();
    });
    constexpr double largest_exact = 0x1p53;
    return number ? std::optional(static_cast<std::size_t>(std::min(*number, largest_exact))) : std::nullopt;
  }

  milliseconds duration(const char* name, milliseconds usual, milliseconds least, milliseconds most) const {
    const auto given = count(name);
    return given ? std::clamp(milliseconds(*given), least, most) : usual;
  }

 private:
  const Json* find(const char* name) const {
    const auto found = object_.find(name);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }

  template <class Value>
  std::optional<Value> get(const char* name, const char* expected, bool (*fits)(const Json&)) const {
    const Json* value = find(name);
    if (!value) return std::nullopt;
    if (!fits(*value)) refuse("`", name, "` must be ", expected);
    return value->get<Value>();
  }

  const Json& object_;
};

/// The kernel's limits on one argument of a program.
void check_script(std::string_view name, std::string_view script) {
  constexpr std::size_t longest = (128 * 1024) - 1;
  if (script.find('\0') != std::string_view::npos) refuse("`", name, "` cannot contain a NUL character");
  if (script.size() > longest) {
    refuse("`", name, "` is over the limit of ", longest, " bytes; write the script to a file and run that");
  }
}

}  // namespace

ExecRequest parse_exec_command(const Json& arguments) {
  const Fields fields("exec_command", arguments);
  fields.require("cmd");
  fields.refuse_null("tty");
  fields.refuse_null("yield_time_ms");
  const auto permissions = fields.text("sandbox_permissions");
  if (permissions && permissions != "use_default" && permissions != "require_escalated") {
    refuse("`sandbox_permissions` must be `use_default` or `require_escalated`");
  }
  ExecRequest request;
  request.command.script = fields.text("cmd").value_or("");
  request.command.workdir = fields.text("workdir").value_or("");
  request.command.shell = fields.text("shell").value_or("");
  request.command.login = fields.flag("login");
  request.command.escalated = permissions == "require_escalated";
  request.command.terminal = fields.flag("tty").value_or(false);
  request.wait = fields.duration("yield_time_ms", 10s, 250ms, 30s);
  request.max_output_tokens = fields.count("max_output_tokens");
  request.justification = fields.text("justification").value_or("");
  request.prefix_rule = fields.texts("prefix_rule").value_or(std::vector<std::string>());
  if (!permissions && !request.justification.empty()) refuse("`justification` needs `sandbox_permissions`");
  check_script("cmd", request.command.script);
  return request;
}

WriteRequest parse_write_stdin(const Json& arguments) {
  const Fields fields("write_stdin", arguments);
  fields.require("session_id");
  fields.refuse_null("yield_time_ms");
  WriteRequest request;
  request.session_id = fields.count("session_id").value_or(0);
  request.chars = fields.text("chars").value_or("");
  request.wait = request.chars.empty() ? fields.duration("yield_time_ms", 5s, 5s, 300s)
                                       : fields.duration("yield_time_ms", 250ms, 250ms, 30s);
  request.max_output_tokens = fields.count("max_output_tokens");
  return request;
}

ActionRequest parse_shell_action(const Json& arguments) {
  const Fields fields("shell", arguments);
  fields.require("commands");
  ActionRequest request;
  request.commands = fields.texts("commands").value_or(std::vector<std::string>());
  constexpr std::size_t max_commands = 4096;
  if (request.commands.size() > max_commands) {
    throw ToolError(concat("shell: `commands` is over the limit of ", max_commands, " commands; split the list"),
                    call_error::invalid_arguments);
  }
  // The upper bound only keeps deadlines from overflowing.
  request.timeout = fields.duration("timeout_ms", 60s, 0ms, std::chrono::days(30));
  request.max_output_length = fields.count("max_output_length");
  for (std::size_t index = 0; const auto& script : request.commands) {
    check_script(concat("commands[", index++, "]"), script);
  }
  return request;
}

}  // namespace toolcell::shell
