#pragma once

// Items as JSON: those that we write, and the fields that several kinds share. Nothing here has any state.

#include <string>
#include <string_view>
#include <vector>

#include <toolcell/answer.hpp>
#include <toolcell/events.hpp>

namespace toolcell::responses {

/// Throws ItemError unless the item has a `call_id`.
std::string call_id_in(const Json& item);
/// The item's optional `context`, whose `caller_id` is the item's `call_id` unless given. Throws ItemError.
RequestContext context_in(const Json& item);

/// Our ids for one call differ only up to their first `_`. A call is `call_…`, a request for its approval `req_…` or
/// `mcpr_…`, and its questions `ask_…`.
std::string with_id_prefix(std::string_view prefix, std::string_view id);

/// The `caller` of the calls that a program or an `exec` makes.
Json caller_named(const std::string& call_id);

/// Whether the tool is one whose calls go to the harness as items.
bool is_client_owned(const Tool& tool);
/// Whether the tool is one that we call on an MCP server.
bool is_mcp_tool(const Tool& tool);

/// `about` is the id that the faulty item had, or empty.
Json error_item(std::string_view code, std::string_view message, std::string_view about);

// Answers to a model's calls.

/// The fields of a call's output that repeat the call's.
Json output_without_result(const Json& call);
/// Adds the result to such an output. The result of a search is what declarations_of() returns.
Json output_item(Json reply, const Answer& answer);
Json declarations_of(const std::vector<ToolSpec>& specs);
Json program_output_item(const std::string& call_id, const std::string& id, const Observation& end);

// What a call needs from the harness, and what comes of it. These have no `caller` yet.

Json client_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments);
/// `mcp_tool` is null for a tool that is not an MCP server's.
Json approval_item(const std::string& call_id, const ApprovalRequested& request, const ToolSpec* mcp_tool);
Json questions_item(const std::string& call_id, const QuestionsAsked& asked);
/// The id that a reply to one of those three has.
std::string request_id_of(const Json& item);
Json cancelled_item(const std::string& request_id);
Json mcp_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments,
                   const ToolResult& result);

}  // namespace toolcell::responses
