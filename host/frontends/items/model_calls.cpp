#include "items/model_calls.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/script_name.hpp"
#include "items/item_error.hpp"
#include "items/shapes.hpp"

namespace toolcell::responses {
namespace {

bool is_function_call(std::string_view type) { return type == "function_call" || type == "custom_tool_call"; }

/// What Session::find_tool takes. The Responses API calls the namespace of the tools that have none `functions`.
std::string full_name(std::string_view name_space, std::string_view name) {
  return qualified_name(name_space == "functions" ? "" : name_space, name);
}

std::string tool_name_of(const Json& call) {
  const std::string_view type = text_field(call, "type");
  if (is_function_call(type)) return full_name(text_field(call, "namespace"), text_field(call, "name"));
  return std::string(type.substr(0, type.size() - std::string_view("_call").size()));
}

/// The program that made the call, or nothing if the model did.
std::string_view program_of(const Json& call) { return text_field(field(call, "caller"), "caller_id"); }

std::size_t hash_of_call(const Json& call) {
  std::string text;
  for (const char* name : {"name", "arguments", "input", "action", "operation"})
    text += JsonText(field(call, name)).text();
  return std::hash<std::string>()(text);
}

Order order_of(const Json& call) {
  if (!program_of(call).empty()) return Order::at_once;
  const std::string name = tool_name_of(call);
  const bool changes_things =
      name == "exec" || name == "shell" || name == "exec_command" || name == "apply_patch" || name == "tool_search";
  return changes_things ? Order::blocking : Order::in_turn;
}

bool is_for_container(const Json& call) {
  return call["type"] == "shell_call" && text_field(field(call, "environment"), "type").starts_with("container");
}

/// None if the provider runs the call.
std::optional<Tool> container_shell_for(const Json& call, const ItemOptions& options) try {
  return options.container_shell ? options.container_shell(call["environment"]) : std::nullopt;
} catch (const std::exception& error) {
  return client_tool({.name = "shell"},
                     [failure = ToolError(error.what())](const ToolCall&) { throw ToolError(failure); });
}

/// A search that was declared with no parameters of ours comes with `paths`.
Json search_arguments(const Json& call) try {
  const Json& arguments = field(call, "arguments");
  const Json given = arguments.is_string() ? parse_json(text_of(arguments)) : arguments;
  std::vector<std::string_view> words = {text_field(given, "query")};
  for (const Json& path : elements_of(field(given, "paths"))) words.push_back(text_of(path));
  std::erase(words, "");
  Json search = {{"query", join(words, " ")}};
  if (const Json& limit = field(given, "limit"); !limit.is_null()) search["limit"] = limit;
  return search;
} catch (const std::invalid_argument& error) {
  throw ToolError(concat("failed to parse function arguments: ", error.what()), call_error::invalid_arguments);
}

/// The arguments of a call item that has a type of its own.
Json built_in_arguments(const Json& call) {
  const std::string_view type = text_field(call, "type");
  if (type == "shell_call") return field(call, "action");
  if (type == "apply_patch_call") return {{"operation", field(call, "operation")}};
  return search_arguments(call);
}

std::vector<std::string> names_found_in(const JsonText& search_result) try {
  const Json result = search_result.parse();
  std::vector<std::string> names;
  for (const Json& found : elements_of(field(result, "tools"))) names.emplace_back(text_field(found, "name"));
  return names;
} catch (const std::invalid_argument&) {
  // A harness's own `tool_search` may return anything.
  return {};
}

void load(ProgramToolAccess& access, std::string name) {
  if (access.loaded.size() >= max_loaded_tools && !access.loaded.contains(name))
    throw ItemError(item_error::limit, concat("no more than ", max_loaded_tools, " tools can be loaded"));
  access.loaded.insert(std::move(name));
}

}  // namespace

bool is_call(std::string_view type) {
  return is_function_call(type) || type == "shell_call" || type == "apply_patch_call" || type == "tool_search_call";
}

void load_declared(ProgramToolAccess& access, const Json& declarations) {
  for (const Json& entry : elements_of(declarations)) {
    const std::string_view name = text_field(entry, "name");
    load(access, full_name("", name));
    for (const Json& member : elements_of(field(entry, "tools")))
      load(access, full_name(name, text_field(member, "name")));
  }
}

bool ModelCalls::runs_here(const Json& call) const {
  if (call["type"] == "tool_search_call" && (field(call, "execution") == "server" || field(call, "call_id").is_null()))
    return false;
  if (is_for_container(call)) return container_shell_for(call, parts_->options).has_value();
  const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
  const std::shared_ptr<const Tool> tool = handles ? handles->session.find_tool(tool_name_of(call)) : nullptr;
  // The harness does not expect a model to call its tool directly if that is forbidden, so the refusal is ours to give.
  return !tool || !is_client_owned(*tool) || (!tool->spec.callers.direct && program_of(call).empty());
}

void ModelCalls::note_answered(const Json& call) { seen_.remember(text_field(call, "call_id")) = hash_of_call(call); }

void ModelCalls::take(Json call) {
  if (!runs_here(call)) {
    remember_id(text_field(call, "call_id"));
    return;
  }
  // Some providers number their calls afresh in each response, so an id alone does not make a repeat.
  const std::string call_id = call_id_in(call);
  const std::size_t hash = hash_of_call(call);
  std::size_t& last_hash = seen_.remember(call_id);
  if (last_hash == hash || open_.contains(call_id))
    throw ItemError(item_error::repeated_call,
                    concat("the call ", call_id, " has been sent before, and is not run again"));
  if (open_.size() >= max_open_calls)
    throw ItemError(item_error::limit, concat("the session has ", max_open_calls, " open calls, which is the limit"));

  const auto open = std::make_shared<OpenCall>();
  open->context = context_in(call);
  open->reply = output_without_result(call);
  open->item = std::move(call);
  last_hash = hash;
  open_.emplace(call_id, open);
  parts_->start_queue.add(
      {order_of(open->item), std::bind_front(&ModelCalls::start, this, open), [this, open] { cancel(*open); }});
}

ModelCall ModelCalls::read_call(const Json& item, const Session& session) const {
  const bool is_function = is_function_call(text_field(item, "type"));
  ModelCall call = is_function ? read_model_call(item) : ModelCall{tool_name_of(item), built_in_arguments(item)};
  call.prefer_registered_tool = true;
  call.program_id = program_of(item);
  if (is_for_container(item)) {
    call.tool = container_shell_for(item, parts_->options);
    if (!call.tool) throw ToolError("the call's container is gone", call_error::not_runnable);
  }
  const std::shared_ptr<const Tool> tool = session.find_tool(tool_name_of(item));
  if (!call.program_id.empty() && is_function && tool && !parts_->program_tools.allows(tool->spec)) {
    throw ToolError(concat("tool `", tool_name_of(item), "` cannot be called from a program"),
                    call_error::caller_not_allowed);
  }
  return call;
}

void ModelCalls::start(const std::shared_ptr<OpenCall>& call, std::function<void()> done) {
  const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
  if (!handles) cancel(*call);
  const Json item = std::exchange(call->item, nullptr);
  if (item.is_null()) {
    done();
    return;
  }
  Session& session = handles->session;
  const std::string name = tool_name_of(item);
  const auto answered = [this, owner = parts_->owner.lock(), call, is_search = name == "tool_search",
                         done = std::move(done)](Answer answer) {
    if (is_search && answer.result && !answer.result->error) {
      const Json declarations = load_found(names_found_in(answer.result->value));
      if (call->reply["type"] == "tool_search_output") answer.result = ToolResult(declarations);
    }
    finish(*call, answer);
    done();
  };
  try {
    ModelCall read = read_call(item, session);
    if (item["type"] == "tool_search_call" && !session.find_tool(name)) {
      answered({.result = ToolResult(session.search_tools(read.arguments))});
      return;
    }
    read.context = std::move(call->context);
    read.on_cell_start = [this, call_id = call_id_in(item)](const std::string& cell_id) {
      requests_->set_caller_of_cell(cell_id, caller_named(call_id));
    };
    read.on_call_start = [this, caller = field(item, "caller")](const std::string& call_id) {
      requests_->set_caller_of_call(call_id, caller);
    };
    session.async_answer(std::move(read), boost::asio::bind_cancellation_slot(call->cancellation.slot(), answered));
  } catch (const ToolError& error) {
    const std::shared_ptr<const Tool> tool = session.find_tool(name);
    answered({.result = error, .is_json = tool && !tool->spec.output_schema.is_null()});
  }
}

Json ModelCalls::load_found(const std::vector<std::string>& names) const {
  const std::shared_ptr<SessionHandles> handles = parts_->handles.lock();
  std::vector<ToolSpec> specs;
  for (const std::string& name : names) {
    const std::shared_ptr<const Tool> tool = handles ? handles->session.find_tool(name) : nullptr;
    if (!tool) continue;
    // These are tools that the session has, so they need no cap of their own.
    parts_->program_tools.loaded.insert(name);
    specs.push_back(tool->spec);
  }
  return declarations_of(specs);
}

void ModelCalls::finish(OpenCall& call, const Answer& answer) {
  Json reply = std::move(call.reply);
  open_.erase(reply["call_id"].get<std::string>());
  parts_->outbox.send(output_item(std::move(reply), answer));
}

void ModelCalls::cancel(OpenCall& call) {
  if (std::exchange(call.item, nullptr).is_null()) {
    call.cancellation.emit(boost::asio::cancellation_type::terminal);
  } else {
    finish(call, {.result = ToolError("the call was cancelled", call_error::cancelled)});
  }
}

bool ModelCalls::cancel(const std::string& call_id) {
  const auto entry = open_.find(call_id);
  if (entry == open_.end()) return false;
  cancel(*std::shared_ptr(entry->second));
  return true;
}

void ModelCalls::cancel_all() {
  for (const auto& [call_id, call] : std::unordered_map(open_)) cancel(*call);
}

}  // namespace toolcell::responses
