#include <array>
#include <ctime>

#include <toolcell/events.hpp>

#include "base/concat.hpp"
#include "base/json_check.hpp"
#include "base/text.hpp"

namespace toolcell {
namespace {

/// RFC 3339 in UTC, with milliseconds.
std::string timestamp(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  ::gmtime_r(&seconds, &fields);
  std::array<char, 32> text{};
  const std::size_t length = std::strftime(text.data(), text.size(), "%FT%T", &fields);
  const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count() % 1000;
  return concat(std::string_view(text.data(), length), '.', std::to_string(1000 + milliseconds).substr(1), 'Z');
}

double in_ms(std::chrono::microseconds time) { return std::chrono::duration<double, std::milli>(time).count(); }

/// A direct call's arguments are whatever the model wrote, and a client's result whatever it sent. Neither need be
/// JSON.
JsonText with_value(Json line, const char* name, const JsonText& value) {
  // A tree of a large value would take twenty times its size, and hold up the host's thread.
  constexpr std::size_t large_bytes = std::size_t{64} << 10U;
  const std::string& text = value.text();
  if (!value.empty() && json_fault(without_bom(text), JsonSyntax().max_depth)) {
    line[name] = text;
  } else if (text.size() > large_bytes) {
    line.erase(name);
    std::string joined = JsonText(line).release();
    joined.pop_back();
    joined.append(",\"").append(name).append("\":").append(without_bom(text)).push_back('}');
    // Within JSON a raw line break can only be white space.
    for (const char line_break : {'\n', '\r'}) {
      for (std::size_t at = 0; (at = joined.find(line_break, at)) != std::string::npos;) joined[at] = ' ';
    }
    return JsonText::adopt(std::move(joined));
  } else {
    try {
      line[name] = value.parse();
    } catch (const std::invalid_argument&) {
      // A number too large for a double is JSON all the same.
      line[name] = text;
    }
  }
  return line;
}

Json fields_of(const CellStarted& event) { return {{"type", "cell_started"}, {"source", event.source}}; }

Json fields_of(const CellEnded& event) {
  Json fields = {{"type", "cell_ended"},
                 {"status", to_string(event.status)},
                 {"cause", to_string(event.cause)},
                 {"duration_ms", in_ms(event.usage.wall_time)},
                 {"cpu_ms", in_ms(event.usage.cpu_time)},
                 {"calls", event.usage.calls}};
  if (!event.error.empty()) fields["error"] = event.error;
  if (event.output) {
    Json& output = fields["output"] = Json::array();
    for (const OutputItem& item : *event.output) output.push_back(to_input_part(item));
  }
  return fields;
}

Json fields_of(const CallStarted& event) {
  return {{"type", "call_started"}, {"tool", event.tool}, {"arguments", nullptr}};
}

Json fields_of(const CallEnded& event) {
  Json fields = {
      {"type", "call_ended"}, {"tool", event.tool}, {"outcome", "succeeded"}, {"duration_ms", in_ms(event.duration)}};
  if (const auto& error = event.result.error) {
    fields["outcome"] = error->code() == call_error::cancelled ? "cancelled" : "failed";
    fields["code"] = error->code();
    fields["error"] = error->what();
  } else {
    fields["result_bytes"] = event.result.value.text().size();
    if (!event.result.note.empty()) fields["note"] = event.result.note;
  }
  return fields;
}

Json fields_of(const ApprovalRequested& event) {
  const Intent& intent = event.intent;
  Json fields = {{"type", "approval_requested"},
                 {"tool", event.tool},
                 {"arguments", nullptr},
                 {"reason", event.reason},
                 {"commands", intent.commands},
                 {"paths", std::vector<std::string>(intent.paths.begin(), intent.paths.end())},
                 {"leaves_sandbox", intent.leaves_sandbox},
                 {"justification", intent.justification}};
  if (event.offered_rule) fields["offered_prefix"] = event.offered_rule->command;
  return fields;
}

Json fields_of(const ApprovalAnswered& event) {
  const Approval& answer = event.answer;
  return {{"type", "approval_answered"},
          {"approved", answer.approved},
          {"reason", answer.reason},
          {"remember", answer.remember},
          {"scope", to_string(answer.scope)}};
}

Json fields_of(const PlanUpdated& event) {
  constexpr std::array states = {"pending", "in_progress", "completed"};
  Json plan = Json::array();
  for (const PlanStep& step : event.steps) {
    plan.push_back({{"step", step.step}, {"status", states.at(static_cast<std::size_t>(step.state))}});
  }
  return {{"type", "plan_updated"}, {"explanation", event.explanation}, {"plan", std::move(plan)}};
}

Json fields_of(const QuestionsAsked& event) {
  Json questions = Json::array();
  for (const Question& one : event.questions) {
    Json options = Json::array();
    for (const auto& option : one.options)
      options.push_back({{"label", option.label}, {"description", option.description}});
    questions.push_back(
        {{"id", one.id}, {"header", one.header}, {"question", one.question}, {"options", std::move(options)}});
  }
  return {{"type", "questions_asked"}, {"questions", std::move(questions)}};
}

}  // namespace

std::string_view to_string(ApprovalScope scope) {
  constexpr std::array names = {"call", "script", "session"};
  return names.at(static_cast<std::size_t>(scope));
}

JsonText Event::to_json() const { return to_json({}); }

JsonText Event::to_json(EventDetails details) const {
  Json line = {{"type", nullptr}, {"time", timestamp(time)}, {"session_id", session_id}};
  if (!cell_id.empty()) line["cell_id"] = cell_id;
  if (!call_id.empty()) line["call_id"] = call_id;
  if (!context.caller_id.empty()) line["caller_id"] = context.caller_id;
  if (!context.metadata.is_null()) line["metadata"] = context.metadata;
  if (!context.traceparent.empty()) line["traceparent"] = context.traceparent;
  line.update(std::visit([](const auto& event) { return fields_of(event); }, body));
  if (const auto* call = std::get_if<CallEnded>(&body); details.results && call != nullptr && !call->result.error)
    return with_value(std::move(line), "result", call->result.value);
  if (const auto* call = std::get_if<CallStarted>(&body))
    return with_value(std::move(line), "arguments", call->arguments);
  if (const auto* asked = std::get_if<ApprovalRequested>(&body))
    return with_value(std::move(line), "arguments", asked->arguments);
  return line;
}

}  // namespace toolcell
