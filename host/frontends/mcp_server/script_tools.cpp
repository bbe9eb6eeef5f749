#include "mcp_server/script_tools.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "catalog/script_tools.hpp"
#include "mcp_server/results.hpp"

namespace toolcell::mcp_server {
namespace {

constexpr std::string_view new_session = "new";
/// The official SDKs cancel a request after 60 s, which would end its script.
constexpr std::chrono::seconds default_max_yield_time{55};

SessionOptions without_questions(SessionOptions options) {
  if (options.approvals == Approvals::ask) options.approvals = Approvals::deny;
  return options;
}

ScriptToolsOptions for_mcp_clients(ScriptToolsOptions options) {
  options.session.tool_search = true;
  std::chrono::milliseconds& longest_yield = options.session.cells.pacing.max_yield_time;
  if (longest_yield == forever) longest_yield = default_max_yield_time;
  return options;
}

Json session_property(std::string_view tool, bool has_default) {
  std::string_view text = "The handle of the session in which the script was started.";
  if (has_default) {
    text = tool == "exec"
               ? "Leave it out, unless the script must not share stored values and commands with the others: "
                 "then pass \"new\", and later the handle that the result gives."
               : "The session's handle, if `exec` was given one or gave one.";
  } else if (tool == "exec") {
    text =
        "Leave it out the first time: the result gives a handle. Pass that from then on, to reach stored values, "
        "running scripts and commands.";
  }
  return {{"type", "string"}, {"description", text}};
}

/// A page to visit becomes a form without fields, since few clients can show anything else.
Json form_of(const McpElicitation& question) {
  std::string message = concat("The MCP server `", question.server, "` asks: ", question.message);
  if (question.url.empty()) return {{"message", message}, {"requestedSchema", question.form}};
  message += concat("\nAccept if you will open this page: ", question.url);
  return {{"message", message}, {"requestedSchema", {{"type", "object"}, {"properties", Json::object()}}}};
}

McpAnswer answer_in(const Json& result) {
  using enum McpAnswer::Action;
  if (text_field(result, "action") == "accept") return {accept, field(result, "content")};
  return {text_field(result, "action") == "decline" ? decline : cancel};
}

}  // namespace

ScriptTools::ScriptTools(Host host, ScriptToolsOptions options)
    : host_(std::move(host)),
      options_(for_mcp_clients(std::move(options))),
      catalog_(host_.open_session(without_questions(options_.session))),
      sessions_(options_.sessions, handle_prefix(options_.instance)) {
  for (Json& tool : catalog_.model_tools({.format = ToolFormat::mcp})) {
    const std::string name = tool["name"];
    if (name == "tool_search") {
      tool["annotations"] = {{"readOnlyHint", true}, {"openWorldHint", false}};
    } else if (name == "exec" || name == "wait") {
      tool["inputSchema"]["properties"]["session"] = session_property(name, options_.default_session);
      // Clients then repeat the handle in the header Mcp-Param-Session, by which a load balancer can route.
      if (!options_.instance.empty()) tool["inputSchema"]["properties"]["session"]["x-mcp-header"] = "Session";
      if (name == "wait" && !options_.default_session) tool["inputSchema"]["required"].push_back("session");
    } else {
      continue;
    }
    if (schemas_.try_emplace(name, tool["inputSchema"]).second) declarations_.push_back(std::move(tool));
  }
  for (const ToolSpec& spec : catalog_.tools()) {
    if (!spec.callers.script) not_for_scripts_.insert(catalog::name_in_scripts(spec));
  }
  if (options_.default_session) default_ = ScriptSession::open(host_, options_.session, options_.approval_text);
}

std::string ScriptTools::instructions() {
  return "`exec` runs JavaScript that calls this server's tools and prints only what you need, so prefer one script to "
         "many small calls. `tool_search` finds those tools and their declarations. `wait` follows a script that is "
         "still running.";
}

void ScriptTools::start(const std::shared_ptr<Call>& call) {
  try {
    if (closed_) throw std::runtime_error("the server is shutting down");
    const schema::Schema& schema = schemas_.at(call->name());
    Json arguments = call->arguments();
    schema.drop_added_nulls(arguments);
    if (const auto failures = schema.check(arguments); !failures.empty())
      throw std::invalid_argument(concat("invalid arguments for `", call->name(), "`: ", schema::describe(failures)));
    if (call->name() == "tool_search") {
      search(call);
    } else {
      answer_in_session(call, arguments);
    }
  } catch (const std::exception& error) {
    call->finish(error_result(error.what()));
  }
}

ScriptTools::NamedSession ScriptTools::find_or_open(const std::string& handle, bool may_open) {
  if (handle.empty() && default_) return {default_};
  if (may_open && (handle.empty() || handle == new_session)) {
    const auto needs_no_repair = [](ScriptSession& each) { return !each.last_script_failed() && each.holds_nothing(); };
    if (!sessions_.make_room(needs_no_repair) && !sessions_.make_room(std::mem_fn(&ScriptSession::holds_nothing))) {
      throw std::runtime_error(concat("the server has its limit of ", options_.sessions,
                                      " sessions (--sessions): pass the `session` of an earlier script, or try later"));
    }
    const std::string opened = sessions_.add(ScriptSession::open(host_, options_.session, options_.approval_text));
    return {sessions_.use(opened), opened, true};
  }
  if (auto found = sessions_.use(handle)) return {std::move(found), handle};
  const std::string why = misrouting_of(handle, options_.instance).value_or("is unknown or has expired");
  throw std::invalid_argument(concat("this session ", why, ": call `exec` without `session` to go on"));
}

void ScriptTools::answer_in_session(const std::shared_ptr<Call>& call, const Json& arguments) {
  const NamedSession named = find_or_open(std::string(text_field(arguments, "session")), call->name() == "exec");
  // A repeat of this call would have no handle to be routed by, so the script yields and `wait` asks its questions.
  if (named.is_new && !options_.instance.empty()) call->forbid_rounds();
  // The handler keeps the session in use until the call is answered.
  const auto reply = [this, call, named](const Answer& answer) {
    Json result = call_result(answer, call->version());
    if (!named.handle.empty()) result["_meta"]["toolcell/session"] = named.handle;
    if (const auto backend = named.session->sandbox_backend(); !backend.empty())
      result["_meta"]["toolcell/sandbox"] = backend;
    if (closed_) {
      result["content"].push_back(
          text_block("[toolcell] The server has shut down, and this session has ended with it."));
    } else if (named.is_new) {
      result["content"].push_back(
          text_block(concat(R"([toolcell] Pass "session": ")", named.handle, "\" to `exec` and `wait` from now on.")));
    }
    call->finish(std::move(result));
  };
  named.session->answer(call, reply);
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the analyser loses track of what a std::function owns

void ScriptTools::search(const std::shared_ptr<Call>& call) {
  catalog_.async_answer(call->model_call(), [this, call](Answer answer) {
    if (!answer.result || answer.is_error()) {
      call->finish(answer.to_model_output(ToolFormat::mcp));
      return;
    }
    Json found = answer.result->value.parse();
    std::erase_if(found["tools"].get_ref<Json::array_t&>(),
                  [this](const Json& tool) { return not_for_scripts_.contains(text_field(tool, "name")); });
    answer.result = found;
    call->finish(answer.to_model_output(ToolFormat::mcp));
  });
}

void ScriptTools::relay(const McpElicitation& question, const std::function<void(McpAnswer)>& reply) {
  const auto is_asked = [id = question.session_id()](const ScriptSession& each) { return each.session_id() == id; };
  const auto asker = default_ && is_asked(*default_) ? default_ : sessions_.find_if(is_asked);
  if (!asker) {
    reply({});
    return;
  }
  const auto on_answer = [reply](const Json& result) { reply(answer_in(result)); };
  std::set<std::string> cell_ids;
  for (const CallContext& call : question.calls) cell_ids.insert(call.cell_id);
  asker->relay(cell_ids, {.params = form_of(question), .on_answer = on_answer}, question.stop);
}

void ScriptTools::expire(Time time) {
  for (const std::shared_ptr<ScriptSession>& each : sessions_.take_idle_since(time)) each->close([] {});
}

void ScriptTools::close(std::function<void()> done) {
  closed_ = true;
  std::vector<std::shared_ptr<ScriptSession>> all = sessions_.take_all();
  if (default_) all.push_back(std::exchange(default_, nullptr));
  const auto closed_one = [left = std::make_shared<std::size_t>(all.size() + 1), done = std::move(done)] {
    if (--*left == 0) done();
  };
  for (const std::shared_ptr<ScriptSession>& each : all) each->close(closed_one);
  catalog_.async_close(closed_one);
}

}  // namespace toolcell::mcp_server
