#pragma once

// Items as JSON: those that we write, and the parts that we read. Nothing here has any state.

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <toolcell/events.hpp>

#include "items/item_error.hpp"

namespace toolcell::responses {

/// Our ids for one call differ only up to their first `_`: `call_…`, `fc_…`, `req_…`.
std::string sibling_id(std::string_view prefix, std::string_view id);

/// The `caller` of what a program or `exec` call does.
Json caller_named(const std::string& call_id);

/// The name in scripts of the tool that a call or declaration names.
std::string tool_key(std::string_view name_space, std::string_view name);

/// `about` is the id that the faulty item had, or empty.
Json error_item(const ItemError& error, std::string_view about);

// Answers to a model's calls.

/// What is echoed of a call: its output, but for the result.
Json output_frame(const Json& call);
/// Completes a frame. `as_json` is for a tool that declares an output schema, whose output must be JSON text.
Json output_item(Json frame, const ToolResult& result, bool as_json = false);
/// What `tool_search_output` holds.
Json declarations_of(const std::vector<ToolSpec>& specs);
Json program_output_item(const std::string& call_id, const std::string& id, const Observation& end);

// What a call needs from the harness, and what comes of it. These have no `caller` yet.

Json client_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments);
/// `mcp_tool` is null for a tool that is not an MCP server's.
Json approval_item(const std::string& call_id, const Event& request, const ToolSpec* mcp_tool);
Json questions_item(const std::string& call_id, const Event& asked);
Json mcp_call_item(const std::string& call_id, const ToolSpec& spec, const JsonText& arguments,
                   const ToolResult& result);

/// What the harness says to one of those.
struct Reply {
  using Answers = std::map<std::string, std::vector<std::string>>;

  /// The `call_id` of a call, or the `id` of a request.
  std::string id;
  /// The first is a call's `output`.
  std::variant<Json, ToolError, Approval, Answers> content;
};

bool is_reply(std::string_view type);
/// Throws ItemError.
Reply read_reply(Json item);
/// The value that a script gets for an `output`.
ToolResult result_of_output(const Json& output, const ToolSpec& spec);

}  // namespace toolcell::responses
