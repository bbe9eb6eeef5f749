#include "items/model_calls.hpp"

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"

namespace toolcell::responses {
namespace {

using Answer = std::function<void(Json)>;

std::string key_of(const Json& call) {
  const std::string_view type = text_field(call, "type");
  if (type == "function_call" || type == "custom_tool_call") {
    return tool_key(text_field(call, "namespace"), text_field(call, "name"));
  }
  return std::string(type.substr(0, type.size() - std::string_view("_call").size()));
}

bool is_for_container(const Json& call) {
  return call["type"] == "shell_call" && text_field(field(call, "environment"), "type").starts_with("container");
}

/// Null if there is none.
dispatch::ToolPointer tool_of(const Workplace& place, const Json& call) {
  if (!is_for_container(call)) return place.core->tools().tool(key_of(call));
  std::optional<Tool> shell;
  try {
    if (place.container_shell) shell = place.container_shell(call["environment"]);
  } catch (const std::exception& error) {
    shell = client_tool({.name = "shell"},
                        [failure = ToolError(error.what())](const ToolCall&) { throw ToolError(failure); });
  }
  return shell ? std::make_shared<dispatch::RegisteredTool>(std::move(*shell), dispatch::Contract::Checks::kind_only)
               : nullptr;
}

ToolError unreadable(std::string_view why) {
  return ToolError(concat("failed to parse function arguments: ", why), "invalid_arguments");
}

Json parsed_arguments(const Json& call) {
  const Json& arguments = field(call, "arguments");
  try {
    return arguments.is_string() ? parse_json(text_of(arguments)) : arguments;
  } catch (const std::invalid_argument& error) {
    throw unreadable(error.what());
  }
}

/// The input of a freeform tool, which a provider that has no such tools sends as one member of the arguments.
Json text_input(const Json& call, const char* member) {
  if (call.contains("arguments")) {
    Json text = field(parsed_arguments(call), member);
    if (!text.is_string()) throw unreadable(concat('`', member, "` must be a string"));
    return text;
  }
  if (!field(call, "input").is_string()) throw ToolError("the call has no `input`", "invalid_arguments");
  return call["input"];
}

WaitInput wait_input(const Json& call) {
  try {
    return read_wait_input(parsed_arguments(call));
  } catch (const std::invalid_argument& error) {
    throw unreadable(error.what());
  }
}

auto answer_with_observation(Json frame, const Answer& answer) {
  return [frame = std::move(frame), answer](boost::system::error_code, const Observation& seen) mutable {
    frame["output"] = seen.to_model_output();
    answer(std::move(frame));
  };
}

void run_exec(Workplace& place, const Json& call, const Answer& answer) {
  // The session's cells end before the workplace does.
  const auto name_cell = [&place, call_id = std::string(text_field(call, "call_id"))](const std::string& cell_id) {
    place.desk.name_cell(cell_id, call_id);
  };
  place.core->exec(text_input(call, "code"), {}, answer_with_observation(output_frame(call), answer), {}, {name_cell});
}

void run_wait(Workplace& place, const Json& call, const Answer& answer) {
  auto [cell_id, terminate, options] = wait_input(call);
  if (!options.max_output_tokens) options.max_output_tokens = place.core->default_budget();
  detail::Handler<Observed> done = answer_with_observation(output_frame(call), answer);
  if (terminate) {
    place.core->cells().async_terminate(cell_id, options, std::move(done));
  } else {
    place.core->cells().async_wait(cell_id, options, std::move(done));
  }
}

/// A search that was declared with no parameters of ours comes with `paths`.
Json search_arguments(const Json& call) {
  const Json given = parsed_arguments(call);
  std::vector<std::string_view> words = {text_field(given, "query")};
  for (const Json& path : elements_of(field(given, "paths"))) words.push_back(text_of(path));
  std::erase(words, "");
  Json arguments = {{"query", join(words, " ")}};
  if (const Json& limit = field(given, "limit"); !limit.is_null()) arguments["limit"] = limit;
  return arguments;
}

JsonText arguments_of(const Json& call, const dispatch::ToolPointer& tool) {
  const std::string_view type = text_field(call, "type");
  if (type == "shell_call") return field(call, "action");
  if (type == "apply_patch_call") return Json{{"operation", field(call, "operation")}};
  if (type == "tool_search_call") return search_arguments(call);
  if (type == "custom_tool_call" || (tool && tool->tool.spec.kind == ToolKind::freeform))
    return text_input(call, "input");
  const Json& arguments = field(call, "arguments");
  if (arguments.is_null() || (arguments.is_string() && text_of(arguments).empty())) return {};
  return parsed_arguments(call);
}

/// Loads what `tool_search` has found, and returns its declarations.
Json load_found(Workplace& place, const Json& result) {
  const dispatch::ToolView tools = place.core->tools();
  std::vector<ToolSpec> specs;
  for (const Json& found : elements_of(field(result, "tools"))) {
    const dispatch::ToolPointer tool = tools.tool(std::string(text_field(found, "name")));
    if (!tool) continue;
    place.reach.loaded.insert(tool->key);
    specs.push_back(tool->tool.spec);
  }
  return declarations_of(specs);
}

void run_tool(Workplace& place, const Json& call, const dispatch::ToolPointer& tool, const Answer& answer) {
  const std::string_view type = text_field(call, "type");
  const Json& caller = field(call, "caller");
  // To the dispatcher, a program that runs elsewhere is one more cell.
  ToolCall request{.call_id = cells::new_call_id(),
                   .session_id = place.core->cells().id(),
                   .cell_id = std::string(text_field(caller, "caller_id")),
                   .name = key_of(call),
                   .arguments = arguments_of(call, tool)};
  const bool is_function = type == "function_call" || type == "custom_tool_call";
  // The refusal should have the name as the model spelt it.
  if (!tool && is_function) request.name = qualified_name(text_field(call, "namespace"), text_field(call, "name"));
  if (!request.cell_id.empty() && is_function && tool && !place.reach.allows(*tool)) {
    throw ToolError(concat("tool `", tool->key, "` cannot be called from a program"), "caller_not_allowed");
  }
  if (type == "tool_search_call" && !tool) {
    const Json found = place.core->discovery().search(place.core->tools(), request.arguments.parse(), true);
    answer(output_item(output_frame(call), load_found(place, found)));
    return;
  }
  const bool as_json = tool && tool->contract.has_result_schema();
  auto deliver = [&place, frame = output_frame(call), answer, as_json, is_function,
                  is_search = request.name == "tool_search"](ToolResult result) {
    if (is_search && !result.error) {
      const Json declarations = load_found(place, result.value.parse());
      if (!is_function) result = declarations;
    }
    answer(output_item(frame, result, as_json));
  };
  place.desk.expect(request.call_id, {request.call_id, caller, tool});
  place.core->dispatcher().dispatch(std::move(request), tool, std::move(deliver));
}

}  // namespace

bool is_call(std::string_view type) {
  return type == "function_call" || type == "custom_tool_call" || type == "shell_call" || type == "apply_patch_call" ||
         type == "tool_search_call";
}

bool is_ours(const Workplace& place, const Json& call) {
  if (text_field(call, "type") == "tool_search_call") {
    if (text_field(call, "execution") == "server" || field(call, "call_id").is_null()) return false;
  }
  const dispatch::ToolPointer tool = tool_of(place, call);
  if (!tool) return !is_for_container(call);
  // The harness does not expect a model to call its tool directly if that is forbidden, so the refusal is ours to give.
  const bool is_forbidden = !tool->tool.spec.callers.direct && text_field(field(call, "caller"), "caller_id").empty();
  return !tool->goes_to_session_client() || is_forbidden;
}

Order order_of(const Json& call) {
  const std::string key = key_of(call);
  if (!text_field(field(call, "caller"), "caller_id").empty()) return Order::any;
  if (key == "exec" || key == "shell" || key == "exec_command" || key == "apply_patch" || key == "tool_search") {
    return Order::holds;
  }
  return Order::follows;
}

void run_call(Workplace& place, const Json& call, const Answer& answer) {
  const std::string key = key_of(call);
  const dispatch::ToolPointer tool = tool_of(place, call);
  try {
    if (key == "exec" && !tool) {
      run_exec(place, call, answer);
    } else if (key == "wait" && !tool) {
      run_wait(place, call, answer);
    } else {
      run_tool(place, call, tool, answer);
    }
  } catch (const ToolError& error) {
    answer(output_item(output_frame(call), error, tool && tool->contract.has_result_schema()));
  }
}

void load_declared(ProgramReach& reach, const Json& declarations) {
  for (const Json& entry : elements_of(declarations)) {
    const std::string_view name = text_field(entry, "name");
    reach.loaded.insert(tool_key("", name));
    for (const Json& member : elements_of(field(entry, "tools"))) {
      reach.loaded.insert(tool_key(name, text_field(member, "name")));
    }
  }
}

}  // namespace toolcell::responses
