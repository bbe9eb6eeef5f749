#include "items/replies.hpp"

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "items/item_error.hpp"

namespace toolcell::responses {
namespace {

ToolResult read_error(const Json& error) {
  const std::string_view message = error.is_string() ? text_of(error) : text_field(error, "message");
  const std::string_view code = text_field(error, "code");
  return ToolError(message.empty() ? JsonText(error).release() : std::string(message),
                   code.empty() ? call_error::tool_failed : std::string(code));
}

ToolResult read_value(const Json& item) {
  ToolResult result(field(item, "value"));
  result.mcp = field(item, "mcp") == true;
  return result;
}

QuestionAnswers read_answers(const Json& answers) {
  QuestionAnswers read;
  for (const auto& [id, given] : members_of(answers)) {
    for (const Json& answer : given.is_array() ? given : Json::array({given})) {
      if (!answer.is_string())
        throw ItemError(item_error::bad_item, "`answers` must map each id to a string or to strings");
      read.by_question[id].push_back(answer);
    }
  }
  return read;
}

ApprovalScope read_scope(const Json& name) {
  if (name.is_null()) return ApprovalScope::call;
  for (const ApprovalScope scope : {ApprovalScope::call, ApprovalScope::script, ApprovalScope::session}) {
    if (text_of(name) == to_string(scope)) return scope;
  }
  throw ItemError(item_error::bad_item, "`scope` must be call, script or session");
}

}  // namespace

bool is_reply(std::string_view type) {
  return type == "function_call_output" || type == "custom_tool_call_output" || type == "mcp_approval_response" ||
         type == "toolcell.response";
}

ClientReply read_reply(Json item) {
  const std::string type(text_field(item, "type"));
  const auto lacks = [&](std::string_view what) {
    return ItemError(item_error::bad_item, concat("a ", type, " needs ", what));
  };
  const bool is_output = type.ends_with("_output");
  const char* id_field = type == "mcp_approval_response" ? "approval_request_id" : "id";
  if (is_output) id_field = "call_id";
  const std::string id(text_field(item, id_field));
  if (id.empty()) throw lacks(concat('`', id_field, "`, a string"));

  if (const Json& error = field(item, "error"); !error.is_null() && error != false) return {id, read_error(error)};
  if (is_output && item.contains("output")) return {id, ToolOutput{std::move(item["output"])}};
  if (is_output && item.contains("value")) return {id, read_value(item)};
  if (is_output) throw lacks("`output`, `value` or `error`");
  if (const Json& answers = field(item, "answers"); answers.is_object()) return {id, read_answers(answers)};
  const Json& approve = field(item, "approve");
  if (!approve.is_boolean()) throw lacks("`approve`, true or false");
  return {id, Approval{approve, std::string(text_field(item, "reason")), field(item, "remember") == true,
                       read_scope(field(item, "scope"))}};
}

void fit_to_request(ClientReply& reply) {
  auto& [id, content] = reply;
  const bool needs_approval = id.starts_with("req_") || id.starts_with("mcpr_");
  const bool needs_answers = id.starts_with("ask_");
  if (const auto* result = std::get_if<ToolResult>(&content); result != nullptr && result->error) {
    if (needs_approval) content = Approval{.reason = result->error->what()};
    return;
  }
  if (needs_approval == std::holds_alternative<Approval>(content) &&
      needs_answers == std::holds_alternative<QuestionAnswers>(content))
    return;
  const char* needed = needs_answers ? "`answers`" : "`output`";
  throw ItemError(item_error::bad_item,
                  concat("the reply to ", id, " needs ", needs_approval ? "`approve`" : needed, " or `error`"));
}

}  // namespace toolcell::responses
