#include "mcp/requests.hpp"

#include <set>

#include "base/concat.hpp"
#include "base/json_fields.hpp"
#include "base/json_size.hpp"
#include "base/json_text_scan.hpp"
#include "catalog/entry.hpp"

namespace toolcell::mcp {
namespace {

constexpr std::size_t max_pages = 1000;
constexpr std::size_t max_tools = 10'000;
constexpr std::size_t max_list_bytes = 256 * mebibyte;
constexpr int max_input_rounds = 100;
constexpr std::chrono::milliseconds longest_lifetime = std::chrono::days(1);
/// Before asking again a server that has no question, and only wants its state back.
constexpr std::chrono::milliseconds polling_pause{250};

/// Gathers the pages of `tools/list`. A tool that comes twice, as from a server that ignores cursors, counts once.
class ToolPages {
 public:
  /// Returns whether to ask for the next page.
  bool add(Json page, const http::Secrets& secrets) {
    // Go writes an empty list as null.
    if (!page.contains("tools") || !(page["tools"].is_array() || page["tools"].is_null()))
      throw bad_response("sent no list of tools");
    secrets.redact_declarations(page["tools"]);
    const std::size_t count_before = listed.entries.size();
    for (Json& entry : page["tools"]) add_entry(std::move(entry));
    if (const Json& lifetime = field(page, "ttlMs"); lifetime.is_number_integer()) {
      listed.lifetime =
          std::min(std::chrono::milliseconds(lifetime.get<std::int64_t>()), listed.lifetime.value_or(longest_lifetime));
    }
    const Json& cursor = field(page, "nextCursor");
    if (!cursor.is_string()) return false;
    count_bytes(text_of(cursor).size());
    if (++count_ == max_pages) throw bad_response(concat("has over ", max_pages, " pages of tools"));
    // A server that keeps the position itself may give the same cursor for each page.
    return cursors_.emplace(text_of(cursor)).second || listed.entries.size() > count_before;
  }

  ListedTools listed;

 private:
  void add_entry(Json entry) {
    std::string text = JsonText(entry).release();
    count_bytes(text.size());
    if (texts_.insert(std::move(text)).second) listed.entries.push_back(std::move(entry));
    if (listed.entries.size() > max_tools) throw bad_response(concat("has over ", max_tools, " tools"));
  }

  void count_bytes(std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ > max_list_bytes) throw bad_response(concat("has over ", max_list_bytes / mebibyte, " MiB of tools"));
  }

  std::set<std::string> texts_;
  std::set<std::string> cursors_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

/// For the few results that must be looked into.
Json parse_counted(std::string_view result, const Operation& operation) {
  operation.reserve_result(2 * result.size() + count_values(result) * bytes_per_parsed_value);
  return parse_result(result);
}

bool needs_input(std::string_view result, const Operation& operation) {
  const std::string_view written = member_text(result, "resultType");
  if (written.empty() || written == R"("complete")") return false;
  const Json type = parse_counted(written, operation);
  if (type.is_null() || type == "complete") return false;
  if (type == "input_required") return true;
  throw bad_response(concat("sent a result of the unknown type ", catalog::shown(type)));
}

/// Gives the `inputResponses` for the `inputRequests` of a modern server.
Awaitable<Json> gather_input(Connection& connection, const Json& requests, OperationPtr operation) {
  std::stop_source stop;
  const auto withdraw = [&] { stop.request_stop(); };
  const std::stop_callback on_cancellation(operation->context.stop, withdraw);
  const std::stop_callback on_failure(connection.failed(), withdraw);
  const std::vector<OperationPtr> calls(1, operation);

  Json responses = Json::object();
  for (const auto& request : members_of(requests)) {
    const Json& method = field(request.second, "method");
    if (method != "elicitation/create" || !connection.context().can_ask_user())
      throw bad_response(concat("asked for ", catalog::shown(method), ", which this client does not offer"));
    Json answer = co_await connection.context().ask(field(request.second, "params"), calls, stop.get_token());
    responses[request.first] = std::move(answer);
  }
  co_return responses;
}

std::string redacted(std::string result, const http::Secrets& secrets, const Operation& operation) {
  if (!secrets.may_be_in(result)) return result;
  Json value = parse_counted(result, operation);
  secrets.redact(value);
  return JsonText(value).release();
}

/// Leaves out what is only for the client.
std::string tool_result_of(std::string_view result) {
  std::string_view content = member_text(result, "content");
  // Scripts count on `content`, which servers with structured results tend to leave out.
  if (content.empty() || content == "null") content = "[]";
  if (!content.starts_with('[')) throw bad_response("sent a result whose content is not a list");
  std::string text = R"({"content":)";
  text.reserve(2 * text.size() + result.size());
  text += content;
  for (MemberCursor members(result); const auto member = members.next();) {
    if (member->name == "content" || member->name == "_meta" || member->name == "resultType") continue;
    text.append(",\"").append(member->name).append("\":").append(member->value);
  }
  text += '}';
  return text;
}

}  // namespace

Awaitable<ListedTools> list_tools(Connection& connection, OperationPtr operation) {
  ToolPages pages;
  for (Json params = Json::object();;) {
    Json response = co_await connection.request("tools/list", params, operation);
    // An empty cursor is a valid one, but some servers mean by it that there is no further page.
    if (params.contains("cursor") && text_field(params, "cursor").empty() && !field(response, "error").is_null()) break;
    Json page = result_of(std::move(response));
    params["cursor"] = field(page, "nextCursor");
    if (!pages.add(std::move(page), connection.context().secrets())) break;
  }
  co_return std::move(pages.listed);
}

Json call_params(const RemoteTool& tool, Json arguments) {
  Json params = Json::object();
  // Growing would copy the arguments. The other members are `_meta`, `requestState` and `inputResponses`.
  params.get_ref<Json::object_t&>().reserve(5);
  params["name"] = tool.name;
  params["arguments"] = std::move(arguments);
  return params;
}

Awaitable<std::string> call_tool(Connection& connection, const RemoteTool& tool, Json& params, OperationPtr operation) {
  const Headers headers = connection.has_routing_headers() ? mirror(tool.mirrored, params["arguments"]) : Headers();
  for (int round = 0; round < max_input_rounds; ++round) {
    Received response = co_await connection.request("tools/call", params, operation, headers);
    Json result = result_of(std::move(response.message));
    std::string text = response.result.empty() ? JsonText(result).release() : std::move(response.result);
    if (!needs_input(text, *operation))
      co_return tool_result_of(redacted(std::move(text), connection.context().secrets(), *operation));
    if (!connection.is_modern()) throw bad_response("asked for input in a way that its revision does not have");

    result = parse_counted(text, *operation);
    params = call_params(tool, std::move(params["arguments"]));
    if (result.contains("requestState")) params["requestState"] = result["requestState"];
    if (const Json& requests = field(result, "inputRequests"); !requests.empty()) {
      Json responses = co_await gather_input(connection, requests, operation);
      params["inputResponses"] = std::move(responses);
    } else if (!params.contains("requestState")) {
      throw bad_response("asked for input without saying which");
    } else {
      co_await sleep_for(polling_pause, operation->context.stop);
    }
  }
  throw bad_response(concat("asked for input ", max_input_rounds, " times in one call"));
}

}  // namespace toolcell::mcp
