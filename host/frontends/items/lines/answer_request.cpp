#include "lines/answer_request.hpp"

#include <stdexcept>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/json_fields.hpp"
#include "lines/observation_json.hpp"
#include "settings/option_fields.hpp"
#include "settings/session_settings.hpp"

namespace toolcell::lines {
namespace {

settings::OptionValue format_value(std::optional<ToolFormat>& target) {
  return {.set = [&target](const Json& value) {
    target = value == "none"
                 ? std::nullopt
                 : std::optional(static_cast<ToolFormat>(settings::read_choice(value, settings::format_names())));
  }};
}

std::chrono::milliseconds read_yield_time(const Json& value) {
  if (value == "forever") return forever;
  return std::chrono::milliseconds(static_cast<std::int64_t>(settings::read_number(value, {.most = 1e15})));
}

JsonText result_json(const ToolResult& result) {
  if (const std::optional<ToolError>& failure = result.error) {
    LineText error = Json{{"message", failure->what()}, {"code", failure->code()}};
    if (!failure->details().empty()) error.add("details", failure->details());
    return JsonText::adopt(concat(R"({"error":)", std::move(error).finish(), '}'));
  }
  // A command that is a tool may have printed anything.
  const bool is_json = result.value.empty() || !json_fault(result.value.text(), JsonSyntax().max_depth);
  LineText fields = Json{{"mcp", result.mcp}};
  if (!result.note.empty()) fields.add("note", Json(result.note));
  fields.add("value", is_json ? result.value : JsonText(Json(result.value.text())));
  return JsonText::adopt(std::move(fields).finish());
}

}  // namespace

AnswerRequest read_answer_request(const Json& fields, ToolFormat default_format) {
  if (!field(fields, "call").is_object()) throw std::invalid_argument("`call` must be an object");
  AnswerRequest request{.call = read_model_call(fields["call"]), .form = {.format = default_format}};
  RequestContext& context = request.call.context;
  ObserveOptions& observe = request.call.observe;
  request.form.call_id = context.caller_id;
  request.form.warnings = settings::read_fields(
      {
          {.field = "call", .value = {.set = [](const Json&) {}}},
          {.field = "context.caller_id", .value = settings::text(context.caller_id, "")},
          {.field = "context.metadata", .value = settings::object(context.metadata)},
          {.field = "context.traceparent", .value = settings::text(context.traceparent, "")},
          {.field = "format", .value = format_value(request.form.format)},
          {.field = "stream", .value = settings::toggle(request.stream)},
          {.field = "yield_time_ms",
           .value = {.set = [&](const Json& value) { observe.yield_time = read_yield_time(value); }}},
          {.field = "max_output_tokens",
           .value = {.set = [&](const Json& value) { observe.max_output_tokens = settings::read_count(value); }},
           .restricts = settings::Restricts::yes},
      },
      fields);
  return request;
}

LineText answered_line(Answer answer, const AnswerForm& form) {
  if (!form.call_id.empty()) answer.caller_id = form.call_id;
  LineText line = Json{{"type", "toolcell.answered"}};
  if (form.format) line.add("output", answer.to_model_output(*form.format));
  if (answer.observation) line.add("observation", observation_json(*answer.observation));
  if (answer.result) line.add("result", result_json(*answer.result));
  return line;
}

}  // namespace toolcell::lines
