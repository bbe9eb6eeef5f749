#include "session/person_tools.hpp"

#include <algorithm>
#include <set>

#include "base/concat.hpp"

namespace toolcell::dispatch {
namespace {

constexpr std::string_view plan_parameters = R"({
  "type": "object",
  "properties": {
    "explanation": {"type": ["string", "null"], "description": "Why the plan has changed."},
    "plan": {
      "type": "array",
      "items": {
        "type": "object",
        "properties": {"step": {"type": "string"}, "status": {"enum": ["pending", "in_progress", "completed"]}},
        "required": ["step", "status"],
        "additionalProperties": false
      }
    }
  },
  "required": ["plan"],
  "additionalProperties": false
})";

constexpr std::string_view question_parameters = R"json({
  "type": "object",
  "properties": {
    "questions": {
      "type": "array", "minItems": 1, "maxItems": 3,
      "items": {
        "type": "object",
        "properties": {
          "id": {"type": "string", "description": "A snake_case key for the answer."},
          "header": {"type": "string", "description": "A label of about 12 characters."},
          "question": {"type": "string"},
          "options": {
            "type": "array",
            "description": "Two or three choices. Put the one you advise first, and end its label with (Recommended). The user can always write an answer of their own.",
            "items": {
              "type": "object",
              "properties": {"label": {"type": "string"}, "description": {"type": "string"}},
              "required": ["label", "description"]
            }
          }
        },
        "required": ["id", "header", "question", "options"]
      }
    }
  },
  "required": ["questions"]
})json";

PlanUpdated read_plan(const Json& arguments) {
  using State = PlanStep::State;
  PlanUpdated plan;
  if (const Json explanation = arguments.value("explanation", Json()); explanation.is_string())
    plan.explanation = explanation;
  for (const Json& entry : arguments.at("plan")) {
    PlanStep& step = plan.steps.emplace_back(PlanStep{.step = entry.at("step")});
    if (entry.at("status") == "in_progress") step.state = State::in_progress;
    if (entry.at("status") == "completed") step.state = State::completed;
  }
  if (std::ranges::count(plan.steps, State::in_progress, &PlanStep::state) > 1) {
    throw ToolError("update_plan allows at most one step to be in_progress", call_error::invalid_arguments);
  }
  return plan;
}

QuestionsAsked read_questions(const Json& arguments) {
  QuestionsAsked asked;
  std::set<std::string> ids;
  for (const Json& entry : arguments.at("questions")) {
    Question& question =
        asked.questions.emplace_back(Question{entry.at("id"), entry.at("header"), entry.at("question")});
    for (const Json& option : entry.at("options"))
      question.options.push_back({option.at("label"), option.at("description")});
    if (question.options.empty()) {
      throw ToolError("request_user_input requires non-empty options for every question",
                      call_error::invalid_arguments);
    }
    if (!ids.insert(question.id).second) {
      throw ToolError(concat("request_user_input has two questions with the id `", question.id, '`'),
                      call_error::invalid_arguments);
    }
  }
  return asked;
}

}  // namespace

ToolPointer update_plan_tool(Emit emit) {
  ToolSpec spec{.name = "update_plan",
                .description = "Shows the user your plan. Send every step each time. At most one may be in_progress.",
                .parameters = parse_json(plan_parameters)};
  auto update = [emit = std::move(emit)](Json arguments, CallContext context) -> boost::asio::awaitable<Json> {
    emit(context.call_id, read_plan(arguments));
    co_return context.direct() ? Json("Plan updated") : Json::object();
  };
  return std::make_shared<RegisteredTool>(coroutine_tool(std::move(spec), std::move(update)),
                                          Contract::Checks::schemas_always);
}

ToolPointer request_user_input_tool(Callers callers, Emit emit) {
  ToolSpec spec{.name = "request_user_input",
                .description =
                    "Asks the user one to three short questions and waits for the reply, which is the JSON text "
                    R"({"answers": {"<id>": {"answers": ["<label, or the user's own words>"]}}}.)",
                .parameters = parse_json(question_parameters),
                .callers = callers};
  auto ask = [emit = std::move(emit)](const ToolCall& call) {
    emit(call.call_id, read_questions(call.arguments.parse()));
  };
  auto tool =
      std::make_shared<RegisteredTool>(client_tool(std::move(spec), std::move(ask)), Contract::Checks::schemas_always);
  tool->asks_person = true;
  return tool;
}

ToolResult answers_result(const std::map<std::string, std::vector<std::string>>& answers) {
  Json by_id = Json::object();
  for (const auto& [id, chosen] : answers) by_id[id]["answers"] = chosen;
  // Models expect the JSON as a string, even in a script.
  return Json(JsonText(Json{{"answers", std::move(by_id)}}).text());
}

}  // namespace toolcell::dispatch
