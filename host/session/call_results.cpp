#include "session/call_results.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "base/text.hpp"
#include "protocol/limit_text.hpp"

namespace toolcell::dispatch {
namespace {

using Mismatch = std::optional<std::string>;

Mismatch mismatch_of(const CallState& call, const Json& value, const schema::KeepGoing& keep_going) {
  return call.result_check == ResultCheck::off ? std::nullopt : call.tool->contract.result_mismatch(value, keep_going);
}

ToolResult with_mismatch(const CallState& call, ToolResult result, Mismatch mismatch) {
  if (mismatch && call.result_check == ResultCheck::reject) {
    return ToolError(*mismatch, call_error::invalid_result)
        .with_details(JsonText::adopt(concat(R"({"result":)", result.value.text(), '}')));
  }
  if (mismatch) result.note = std::move(*mismatch);
  return result;
}

/// What there is to know of a result that came as text.
struct TextFindings {
  Mismatch mismatch{};
  /// Empty unless it was asked for, and the text could be parsed.
  JsonText compact{};
  /// Why it was not checked, if it should have been.
  std::string note{};
};

ToolResult with_findings(const CallState& call, ToolResult result, const TextFindings& found) {
  if (!found.note.empty()) result.note = found.note;
  return with_mismatch(call, std::move(result), found.mismatch);
}

/// Builds a tree only if it is needed and fits. Throws std::invalid_argument if the text is not JSON.
TextFindings examine_text(const CallState& call, std::string_view text, bool wants_compact, const Limits& limits,
                          const schema::KeepGoing& keep_going) {
  const bool checks = call.result_check != ResultCheck::off;
  const std::size_t parsed_bytes = checks || wants_compact ? count_values(text) * bytes_per_parsed_value : SIZE_MAX;
  if (parsed_bytes <= limits.memory_bytes) {
    const Charge charge(call.account->parsed_bytes, parsed_bytes + text.size());
    const Json value = parse_json(text);
    return {mismatch_of(call, value, keep_going), wants_compact ? JsonText(value) : JsonText()};
  }
  if (const auto fault = json_fault(text, JsonSyntax().max_depth)) throw std::invalid_argument(*fault);
  if (!checks) return {};
  return {.note = concat("the result of tool `", call.tool->key, "` was not checked against its output_schema: ",
                         protocol::over_limit("once parsed, it would have", protocol::bytes_text(limits.memory_bytes),
                                              "memory_bytes"))};
}

ToolResult text_result(const CallState& call, std::string& text, const Limits& limits,
                       const schema::KeepGoing& keep_going) {
  const std::string_view json = trimmed(without_bom(text));
  TextFindings found;
  try {
    found = examine_text(call, json, /*wants_compact=*/call.direct(), limits, keep_going);
  } catch (const std::invalid_argument& error) {
    throw ToolError(concat("tool `", call.tool->key, "` did not print JSON: ", error.what()));
  }
  if (!found.compact.empty()) return with_findings(call, std::exchange(found.compact, {}), found);
  narrow_to(text, json);
  return with_findings(call, JsonText::adopt(std::move(text)), found);
}

}  // namespace

ToolResult handler_result(const CallState& call, Json& value, const Limits& limits,
                          const schema::KeepGoing& keep_going) {
  if (call.tool->tool.returns_json_text) return text_result(call, value.get_ref<std::string&>(), limits, keep_going);
  // The cell would refuse it, after its text had taken up to six times as much memory as it has now.
  const std::size_t harmless_bytes = limits.value_bytes / 6;
  if (!call.direct() && tree_bytes(value, harmless_bytes) > harmless_bytes &&
      least_printed_bytes(value) > limits.value_bytes) {
    throw ToolError(protocol::over_limit(concat("tool `", call.tool->key, "` ran, but its result"),
                                         protocol::bytes_text(limits.value_bytes), "value_bytes"),
                    call_error::limit);
  }
  Mismatch mismatch = mismatch_of(call, value, keep_going);
  return with_mismatch(call, value, std::move(mismatch));
}

ToolResult client_result(const CallState& call, ToolResult& sent, const Limits& limits,
                         const schema::KeepGoing& keep_going) try {
  const std::string_view text = sent.value.empty() ? std::string_view("null") : sent.value.text();
  const TextFindings found = examine_text(call, text, /*wants_compact=*/false, limits, keep_going);
  return with_findings(call, std::move(sent), found);
} catch (const std::invalid_argument& error) {
  throw ToolError(concat("failed to parse the tool's result: ", error.what()), call_error::invalid_result);
}

}  // namespace toolcell::dispatch
