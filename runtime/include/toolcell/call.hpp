#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <system_error>
#include <type_traits>
#include <utility>

#include <toolcell/error_codes.hpp>
#include <toolcell/json.hpp>

namespace toolcell {

struct RequestContext;

/// A call that waits for its result.
struct ToolCall {
  /// Unique in the process, and what `resume` takes.
  std::string call_id{};
  std::string session_id{};
  /// The cell whose script made the call, or empty for a direct call.
  std::string cell_id{};
  std::string name{};
  /// Empty if the script passed nothing. toolcell::Host fills in `{}` for a function tool.
  JsonText arguments{};
  /// A stop is requested when nobody waits for the result any more.
  std::stop_token stop{};
  /// The request that led to the call. toolcell::Host always sets it, and a bare Runtime never does.
  std::shared_ptr<const RequestContext> context{};
};

/// A tool's failure. The script's promise rejects with an Error that has this `message` and `code`.
class ToolError : public std::runtime_error {
 public:
  explicit ToolError(const std::string& message, std::string code = call_error::tool_failed, int number = 0)
      : std::runtime_error(message), code_(std::move(code)), number_(number) {}

  const std::string& code() const { return code_; }
  /// A remote party's own number for the failure, such as an HTTP status, or 0. Scripts do not see it.
  int number() const { return number_; }

  /// This error with a JSON object, each of whose members the script finds on its Error.
  ToolError with_details(JsonText object) const {
    ToolError detailed = *this;
    detailed.details_ = std::move(object);
    return detailed;
  }
  /// Empty unless with_details() has given some. An `invalid_result` has the tool's value in them, as `result`.
  const JsonText& details() const { return details_; }

 private:
  std::string code_;
  int number_;
  JsonText details_;
};

/// The result of a call: a value, or an error.
struct ToolResult {
  ToolResult(const Json& json) : value(json) {}
  ToolResult(JsonText json) : value(std::move(json)) {}
  ToolResult(ToolError failure) : error(std::move(failure)) {}

  JsonText value{};
  std::optional<ToolError> error{};
  /// Marks the value as an MCP result, which `text()` prints without a `content` that repeats `structuredContent`.
  bool mcp = false;
  /// What the model should know about this result. It joins the notes of the script that made the call.
  std::string note{};
};

/// Why a call id was not accepted. Neither harms any cell.
enum class CallIdError {
  /// No call ever had this id.
  unknown = 1,
  /// The call has been answered already, or was cancelled.
  ended,
};

std::error_code make_error_code(CallIdError error);

}  // namespace toolcell

template <>
struct std::is_error_code_enum<toolcell::CallIdError> : std::true_type {};
